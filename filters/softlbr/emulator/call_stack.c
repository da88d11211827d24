#include "filters/softlbr/emulator/call_stack.h"

enum { MAX_WALKED_FRAMES = 256, LARGEST_ALLOCA = 1024 };

void call_stack_reset(struct call_stack *stack)
{
    stack->starts.count = 0;
    stack->next_start = 0;
}

/* Adds the frames on the chain whose slots are at `lowest` or above. */
static void walk(struct call_stack *stack, struct snapshot *snapshot, struct frame_registers from,
                 uint64_t lowest)
{
    const struct memory_region *area = regions_find(snapshot->regions, from.stack_pointer);
    struct {
        uint64_t frame_pointer, return_address;
    } saved;

    snapshot->loads = 0;
    for (int depth = 0; area && depth < MAX_WALKED_FRAMES; depth++) {
        uint64_t frame = from.frame_pointer;

        if (frame < from.stack_pointer || frame >= area->end ||
            !snapshot_read(snapshot, frame, &saved, sizeof saved))
            return;
        saved.return_address = strip_return_address(saved.return_address);
        if (!snapshot_is_executable(snapshot, saved.return_address))
            return;
        if (frame + 8 >= lowest)
            array_push(&stack->frames, (struct return_slot){frame + 8, saved.return_address});
        from.stack_pointer = frame + sizeof saved;
        from.frame_pointer = saved.frame_pointer;
    }
}

void call_stack_begin(struct call_stack *stack, struct snapshot *snapshot,
                      const struct cpu_state *start)
{
    struct return_slot linked = find_linked_frame(snapshot, start);

    stack->frames.count = 0;
    stack->has_linked_frame = linked.address;
    if (linked.address)
        array_push(&stack->frames, linked);
    walk(stack, snapshot, cpu_state_frame(start), 0);
}

static int outermost_first(const void *left, const void *right)
{
    const struct return_slot *a = left, *b = right;

    return COMPARE(b->address, a->address);
}

static bool is_call(const struct block_exit *exit)
{
    return exit->kind == EXIT_CALL || exit->kind == EXIT_INDIRECT_CALL;
}

/* The frames whose slots lie below this address have ended by the step. Where a call leaves the
 * stack pointer alone, an epilogue passes the slot before the function has ended. */
static uint64_t lowest_live(const struct block_exit *exit, const struct trace_step *step)
{
    if (is_call(exit))
        return step->stack_pointer + PUSHED_BY_CALL;
    bool is_long_jump = exit->kind == EXIT_INDIRECT_JUMP && exit->may_switch_stacks;

    return PUSHED_BY_CALL || exit->kind == EXIT_RETURN || is_long_jump ? step->stack_pointer : 0;
}

/* It replaces what the chain has in that part of the stack, which need not be in the same slot. */
static void add_returning_frame(struct call_stack *stack, const struct trace_step *step,
                                uint64_t untouched)
{
    size_t kept = 0;

    ARRAY_EACH(frame, &stack->frames)
        if (frame->address < untouched || frame->address >= step->stack_pointer)
            stack->frames.items[kept++] = *frame;
    stack->frames.count = kept;
    array_push(&stack->frames, (struct return_slot){step->stack_pointer - 8, step->to});
}

/* After a coroutine switch, the frames so far say nothing about the stack. */
static bool cut_at_stack_switch(struct burst_trace *trace)
{
    EACH_STEP_FROM(step, trace, trace->segment + 1)
    {
        if (trace_exit(trace, step)->may_switch_stacks &&
            step->stack_pointer - step[-1].stack_pointer > LARGEST_ALLOCA) {
            trace_cut(trace, (size_t)(step - trace->steps));
            return true;
        }
    }
    return false;
}

/* The chain at the start lacks the caller of a function that has no frame just then. That caller
 * shows when the function returns, or else on the chain at the end. */
bool call_stack_complete(struct call_stack *stack, struct burst_trace *trace,
                         struct snapshot *snapshot)
{
    bool switched = cut_at_stack_switch(trace);
    uint64_t untouched = trace->steps[trace->segment].stack_pointer + PUSHED_BY_CALL - 8;

    EACH_STEP_FROM(step, trace, trace->segment)
    {
        const struct block_exit *exit = trace_exit(trace, step);

        /* A return that loads the stack pointer may be to an exception's handler. */
        if (exit->kind == EXIT_RETURN && !exit->may_switch_stacks &&
            step->stack_pointer > untouched)
            add_returning_frame(stack, step, untouched);
        untouched = MAX(untouched, lowest_live(exit, step));
    }
    if (!switched && !stack->has_linked_frame)
        walk(stack, snapshot, machine_frame(snapshot->machine), untouched);
    array_sort(&stack->frames, outermost_first);
    ARRAY_EACH(frame, &stack->frames)
        if (frame == stack->frames.items || frame[-1].address != frame->address)
            array_push(&stack->starts, *frame);
    array_push(&stack->starts, (struct return_slot){0});
    return !switched;
}

void call_stack_follow(struct call_stack *stack, const struct block_exit *exit,
                       const struct trace_step *step)
{
    uint64_t lowest = lowest_live(exit, step);

    if (step->exit < FIRST_BLOCK_EXIT) {
        stack->frames.count = 0;
        while (stack->starts.items[stack->next_start++].address)
            array_push(&stack->frames, stack->starts.items[stack->next_start - 1]);
    }
    while (stack->frames.count && array_last(&stack->frames).address < lowest)
        stack->frames.count--;
    if (is_call(exit))
        array_push(&stack->frames, (struct return_slot){lowest - 8, exit->from + exit->length});
}
