#include "common/binary/shape.h"

#include <endian.h>

enum frame_change { FRAME_KEPT, FRAME_SET_UP, FRAME_TORN_DOWN };

/* How far a compiler may move the setting of the frame pointer from the push before it. */
enum { LONGEST_PROLOGUE = 32 };

static struct text bytes_of(const struct binary *binary, const struct instruction *instruction)
{
    return (struct text){binary_code_at(binary, instruction->address).data, instruction->size};
}

static bool x86_moves_stack(struct text code)
{
    text_take_prefix(&code, "\x41");
    bool pushes = code.size == 1 && (code.data[0] & 0xf8) == 0x50;

    return pushes || text_take_prefix(&code, "\x48\x83\xec") ||
           text_take_prefix(&code, "\x48\x81\xec");
}

/* Without frame pointers, %rbp may be set to a local array, but not right after its own push. */
static bool x86_follows_push(const struct binary *binary, struct instruction_list list, size_t at)
{
    for (size_t back = 1; back <= at && back <= LONGEST_PROLOGUE; back++) {
        struct text code = bytes_of(binary, &list.items[at - back]);

        if (x86_moves_stack(code))
            return text_is(code, "\x55");
    }
    return false;
}

static enum frame_change x86_change(const struct binary *binary, struct instruction_list list,
                                    size_t at)
{
    if (list.items[at].size != 1 && list.items[at].size != 3)
        return FRAME_KEPT;
    struct text code = bytes_of(binary, &list.items[at]);

    if (text_is(code, "\x5d") || text_is(code, "\xc9")) /* pop %rbp, leave */
        return FRAME_TORN_DOWN;
    if (text_is(code, "\x48\x89\xe5") || text_is(code, "\x48\x8b\xec")) /* mov %rsp, %rbp */
        return x86_follows_push(binary, list, at) ? FRAME_SET_UP : FRAME_KEPT;
    return FRAME_KEPT;
}

static enum frame_change aarch64_change(const struct binary *binary,
                                        const struct instruction *instruction)
{
    struct text code = bytes_of(binary, instruction);
    uint32_t word = 0;

    memcpy(&word, code.data, MIN(code.size, sizeof word));
    word = le32toh(word);
    if ((word & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
        return FRAME_SET_UP;
    return (word & 0xfe407fff) == 0xa8407bfd ? FRAME_TORN_DOWN : FRAME_KEPT; /* ldp x29, x30, sp */
}

/* Instructions that control flow joins without a change of frame form a region. Regions are
 * disjoint sets of positions; the position after the last stands for being outside any frame. */
static uint32_t region_of(uint32_t *regions, size_t position)
{
    while (regions[position] != position)
        position = regions[position] = regions[regions[position]];
    return (uint32_t)position;
}

static void join(uint32_t *regions, size_t a, size_t b)
{
    regions[region_of(regions, a)] = region_of(regions, b);
}

static void join_successors(uint32_t *regions, struct function *function, size_t at)
{
    struct instruction_list list = function_instructions(function);
    const struct instruction *instruction = &list.items[at];

    if (instruction_is_direct_jump(instruction)) {
        const struct instruction *target = function_instruction_at(function, instruction->target);

        if (target)
            join(regions, at, (size_t)(target - list.items));
    }
    /* A call may never return, and then what follows it is unrelated. */
    if (instruction_is_followed(list, at) && !instruction_ends_range(instruction) &&
        !instruction_is_call(instruction) && instruction->kind != INSTRUCTION_TRAP)
        join(regions, at, at + 1);
}

static void find_frames(struct shape *shape, struct function *function)
{
    const struct binary *binary = function->binary;
    struct instruction_list list = function_instructions(function);
    uint32_t *regions = xcalloc(list.count + 1, sizeof *regions);
    size_t outside = list.count;

    for (size_t i = 0; i <= list.count; i++)
        regions[i] = (uint32_t)i;
    for (size_t i = 0; i < list.count; i++) {
        enum frame_change change = binary->architecture == ARCHITECTURE_X86_64
                                       ? x86_change(binary, list, i)
                                       : aarch64_change(binary, &list.items[i]);

        shape->has_frame |= change == FRAME_SET_UP;
        if (change == FRAME_SET_UP || list.items[i].address == function->entry ||
            list.items[i].kind == INSTRUCTION_RETURN)
            join(regions, i, outside);
        if (change == FRAME_TORN_DOWN && instruction_is_followed(list, i))
            join(regions, i + 1, outside);
        if (change == FRAME_KEPT)
            join_successors(regions, function, i);
    }
    for (size_t i = 0; shape->has_frame && i < list.count; i++)
        shape->framed[i] = region_of(regions, i) != region_of(regions, outside);
    free(regions);
}

const struct shape *shape_of(struct function *function, struct arena *arena)
{
    struct instruction_list list = function_instructions(function);
    struct shape *shape = arena_alloc(arena, sizeof *shape + list.count * sizeof *shape->framed);

    for (size_t i = 0; i < list.count; i++)
        shape->makes_calls |= instruction_is_call(&list.items[i]);
    find_frames(shape, function);
    return shape;
}
