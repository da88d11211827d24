/* A function that has no frame record just now keeps its return address in x30 alone. But x30 may
 * as well be left over from a call that has returned. The code ahead tells which: it uses the one,
 * and overwrites the other. */
#include "filters/softlbr/aarch64/instruction.h"

enum { MAX_SCANNED = 400, MAX_PATHS = 64 };

enum link_use { LINK_UNKNOWN, LINK_OVERWRITTEN, LINK_SAVED, LINK_RETURNED_TO };

struct scanned_path {
    uint64_t address;
    int stack_change; /* The sign of the first one on the way. */
};

struct link_scan {
    struct scanned_path paths[MAX_PATHS]; /* Each is followed once. */
    size_t count;
    int instructions;
};

uint64_t strip_return_address(uint64_t saved)
{
    register uint64_t link __asm__("x30") = saved;

    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors ignore. */
    return link & UNTAGGED;
}

static enum link_use use_of(const struct aarch64_instruction *instruction)
{
    uint32_t word = instruction->word;
    bool in_operands = instruction->operands >> LINK & 1;

    if (instruction->kind == EXIT_CALL || instruction->kind == EXIT_INDIRECT_CALL)
        return LINK_OVERWRITTEN;
    if (instruction->kind == EXIT_RETURN)
        return instruction->target_register == LINK ? LINK_RETURNED_TO : LINK_UNKNOWN;
    if (instruction->treatment == TREAT_ACCESS && in_operands)
        return instruction->access.loads ? LINK_OVERWRITTEN : LINK_SAVED;
    /* add x29, sp, #N: it is in a frame record, but that is not on the chain yet. */
    return matches(word, 0xffc003ff, 0x910003fd) ? LINK_SAVED : LINK_UNKNOWN;
}

static int stack_change_of(const struct aarch64_instruction *instruction)
{
    uint32_t word = instruction->word;

    if (instruction->treatment == TREAT_ACCESS && instruction->access.update &&
        register_in(word, RN) == STACK_POINTER)
        return COMPARE(instruction->access.step, 0);
    if (register_in(instruction->stack_fields, RD))
        return bits(word, 30, 1) ? -1 : 1;
    return 0;
}

static void add_path(struct link_scan *scan, struct scanned_path path)
{
    for (size_t i = 0; i < scan->count; i++)
        if (scan->paths[i].address == path.address)
            return;
    if (scan->count < MAX_PATHS)
        scan->paths[scan->count++] = path;
}

/* Any other indirect jump may as well be a switch as a tail call. */
static bool ends_plt_entry(struct snapshot *snapshot, const struct aarch64_instruction *instruction)
{
    uint32_t before;

    return instruction->kind == EXIT_INDIRECT_JUMP && instruction->target_register == X17 &&
           snapshot_read(snapshot, instruction->address - WORD, &before, sizeof before) &&
           (matches(before, 0xffc003ff, 0x91000210) || before == 0xd503219f); /* add, autia1716 */
}

static enum link_use follow(struct link_scan *scan, struct snapshot *snapshot,
                            struct scanned_path *path)
{
    struct aarch64_instruction next;

    for (; scan->instructions++ < MAX_SCANNED && instruction_fetch(&next, snapshot, path->address);
         path->address += WORD) {
        enum link_use use = ends_plt_entry(snapshot, &next) ? LINK_RETURNED_TO : use_of(&next);

        if (!path->stack_change)
            path->stack_change = stack_change_of(&next);
        if (use != LINK_UNKNOWN || next.treatment == TREAT_TRAP)
            return use;
        if (next.kind == EXIT_CONDITIONAL || next.kind == EXIT_JUMP)
            add_path(scan, (struct scanned_path){next.target, path->stack_change});
        if (next.kind != EXIT_CONDITIONAL && next.kind != EXIT_ONWARD)
            break;
    }
    return LINK_UNKNOWN;
}

static bool follows_call(struct snapshot *snapshot, uint64_t address)
{
    struct aarch64_instruction before;

    return instruction_fetch(&before, snapshot, address - WORD) &&
           (before.kind == EXIT_CALL || before.kind == EXIT_INDIRECT_CALL);
}

struct return_slot find_linked_frame(struct snapshot *snapshot, const struct cpu_state *state)
{
    struct link_scan scan = {.paths = {{.address = state->registers.pc}}, .count = 1};
    uint64_t link = strip_return_address(state->registers.regs[LINK]);

    for (size_t i = 0; i < scan.count; i++) {
        struct scanned_path path = scan.paths[i];
        enum link_use use = follow(&scan, snapshot, &path);

        if (use == LINK_UNKNOWN)
            continue;
        if (use == LINK_OVERWRITTEN || !follows_call(snapshot, link))
            break;
        /* The slot must lie within the function's part of the stack, present or future. */
        bool is_allocated = path.stack_change ? path.stack_change > 0 : use == LINK_SAVED;
        return (struct return_slot){state->registers.sp - (is_allocated ? 0 : 8), link};
    }
    return (struct return_slot){0};
}
