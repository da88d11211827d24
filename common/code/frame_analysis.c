#include "common/code/frame_analysis.h"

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

static void find_frames(struct frame_analysis *analysis, struct function *function)
{
    const struct binary *binary = function->binary;
    struct instruction_list list = function_instructions(function);
    uint32_t *regions = xcalloc(list.count + 1, sizeof *regions);
    size_t outside = list.count;

    for (size_t i = 0; i <= list.count; i++)
        regions[i] = (uint32_t)i;
    for (size_t i = 0, preceding = 0; i < list.count; i++) {
        enum frame_change change = binary->processor->frame_change(
            binary_code_at(binary, list.items[i].address), &list.items[i], preceding);

        preceding = instruction_is_followed(list, i) ? preceding + 1 : 0;
        analysis->has_frame |= change == FRAME_SET_UP;
        if (change == FRAME_SET_UP || list.items[i].address == function->entry ||
            list.items[i].kind == INSTRUCTION_RETURN)
            join(regions, i, outside);
        if (change == FRAME_TORN_DOWN && instruction_is_followed(list, i))
            join(regions, i + 1, outside);
        if (change == FRAME_KEPT)
            join_successors(regions, function, i);
    }
    for (size_t i = 0; analysis->has_frame && i < list.count; i++)
        analysis->framed[i] = region_of(regions, i) != region_of(regions, outside);
    free(regions);
}

const struct frame_analysis *analyze_frames(struct function *function, struct arena *arena)
{
    struct instruction_list list = function_instructions(function);
    struct frame_analysis *analysis =
        arena_alloc(arena, sizeof *analysis + list.count * sizeof *analysis->framed);

    for (size_t i = 0; i < list.count; i++)
        analysis->makes_calls |= instruction_is_call(&list.items[i]);
    find_frames(analysis, function);
    return analysis;
}
