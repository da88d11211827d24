/* The call stack at each step of a trace. Frame pointers give the frames that outlast a segment;
 * its own calls and returns give the rest, so a stack is right even inside a prologue. */
#ifndef FILTERS_SOFTLBR_EMULATOR_CALL_STACK_H
#define FILTERS_SOFTLBR_EMULATOR_CALL_STACK_H

#include "filters/softlbr/emulator/trace.h"

struct call_stack {
    ARRAY(struct return_slot) frames; /* Outermost first. */
    /* The frames at the start of each segment, each list followed by an empty slot. */
    ARRAY(struct return_slot) starts;
    size_t next_start;
    bool has_linked_frame; /* At the start of the last segment. */
};

/* Forgets the last trace. */
void call_stack_reset(struct call_stack *stack);

/* Call these before and after trace_run. The segment then ends before any switch to another stack;
 * the result is whether all of it is left. */
void call_stack_begin(struct call_stack *stack, struct snapshot *snapshot,
                      const struct cpu_state *start);
bool call_stack_complete(struct call_stack *stack, struct burst_trace *trace,
                         struct snapshot *snapshot);

/* Call it for each step in turn. `frames` is then the stack at the step's target. */
void call_stack_follow(struct call_stack *stack, const struct block_exit *exit,
                       const struct trace_step *step);

#endif
