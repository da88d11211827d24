/* The call stack at each step of a burst. Frame pointers give the frames that outlast the burst;
 * its own calls and returns give the rest, so a stack is right even inside a prologue. */
#ifndef FILTERS_SOFTLBR_STACK_H
#define FILTERS_SOFTLBR_STACK_H

#include "filters/softlbr/burst.h"

struct frame {
    uint64_t slot; /* Where on the program's stack the return address lies. */
    uint64_t return_address;
};

struct stack {
    ARRAY(struct frame) frames; /* Outermost first. */
};

/* Call these before and after burst_run. The stack is then that of the burst's start, and the
 * burst ends before any switch to another stack. */
void stack_begin(struct stack *stack, struct burst *burst);
void stack_complete(struct stack *stack, struct burst *burst);

/* Moves it past one step. */
void stack_follow(struct stack *stack, const struct block_exit *exit, const struct step *step);

void stack_deinit(struct stack *stack);

#endif
