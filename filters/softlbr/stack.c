#include "filters/softlbr/stack.h"

enum { MAX_WALKED_FRAMES = 256, LARGEST_ALLOCA = 1024 };

/* Adds the frames on the chain whose slots are at `lowest` or above. */
static void walk(struct stack *stack, struct snapshot *snapshot, uint64_t stack_pointer,
                 uint64_t frame_pointer, uint64_t lowest)
{
    const struct mapping *area = maps_find(snapshot->source.maps, stack_pointer);
    struct {
        uint64_t frame_pointer, return_address;
    } saved;

    for (int depth = 0; area && depth < MAX_WALKED_FRAMES; depth++) {
        if (frame_pointer < stack_pointer || frame_pointer >= area->end ||
            !snapshot_read(snapshot, frame_pointer, &saved, sizeof saved))
            return;
        const struct mapping *caller = maps_find(snapshot->source.maps, saved.return_address);
        if (!caller || !caller->executable)
            return;
        if (frame_pointer + 8 >= lowest)
            array_push(&stack->frames, (struct frame){frame_pointer + 8, saved.return_address});
        stack_pointer = frame_pointer + sizeof saved;
        frame_pointer = saved.frame_pointer;
    }
}

void stack_begin(struct stack *stack, struct burst *burst)
{
    stack->frames.count = 0;
    walk(stack, &burst->snapshot, burst->registers.rsp, burst->registers.rbp, 0);
}

static int outermost_first(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;

    return COMPARE(b->slot, a->slot);
}

static bool is_call(const struct block_exit *exit)
{
    return exit->kind == EXIT_CALL || exit->kind == EXIT_INDIRECT_CALL;
}

/* After a coroutine switch, the frames so far say nothing about the stack. */
static bool cut_at_stack_switch(struct burst *burst)
{
    uint64_t before = burst->registers.rsp;

    EACH_STEP(step, burst) {
        if (burst_exit(burst, step)->may_switch_stacks &&
            step->stack_pointer - before > LARGEST_ALLOCA) {
            burst_cut(burst, (size_t)(step - burst->trace.steps));
            return true;
        }
        before = step->stack_pointer;
    }
    return false;
}

/* The chain at the start lacks the caller of a function that has no frame just then. That caller
 * shows when the function returns, or else on the chain at the end. */
void stack_complete(struct stack *stack, struct burst *burst)
{
    const uint64_t *registers = burst->machine->registers;
    uint64_t untouched = burst->registers.rsp;
    bool switched = cut_at_stack_switch(burst);
    size_t kept = 0;

    EACH_STEP(step, burst) {
        const struct block_exit *exit = burst_exit(burst, step);

        if (exit->kind == EXIT_RETURN && step->stack_pointer > untouched)
            array_push(&stack->frames, (struct frame){step->stack_pointer - 8, step->to});
        untouched = MAX(untouched, step->stack_pointer + (is_call(exit) ? 8 : 0));
    }
    if (!switched)
        walk(stack, &burst->snapshot, registers[RSP], registers[RBP], untouched);
    array_sort(&stack->frames, outermost_first);
    ARRAY_EACH(frame, &stack->frames)
        if (!kept || stack->frames.items[kept - 1].slot != frame->slot)
            stack->frames.items[kept++] = *frame;
    stack->frames.count = kept;
}

void stack_follow(struct stack *stack, const struct block_exit *exit, const struct step *step)
{
    uint64_t lowest_live = step->stack_pointer + (is_call(exit) ? 8 : 0);

    while (stack->frames.count && array_last(&stack->frames).slot < lowest_live)
        stack->frames.count--;
    if (is_call(exit))
        array_push(&stack->frames, (struct frame){step->stack_pointer, exit->from + exit->length});
}

void stack_deinit(struct stack *stack)
{
    array_deinit(&stack->frames);
}
