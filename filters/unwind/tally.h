/* Sums the ranges and branches of samples by calling context. */
#ifndef FILTERS_UNWIND_TALLY_H
#define FILTERS_UNWIND_TALLY_H

#include "common/stream/writer.h"
#include "filters/unwind/stack.h"

struct context_limits {
    uint64_t depth, cycle;
};

struct tally {
    struct keys *keys; /* Borrowed. */
    struct context_limits limits;
    ARRAY(struct run) runs;
    struct index run_index;
    struct table losses;
    struct table contexts; /* Those of recent stacks, which saves compressing them again. */
};

void tally_init(struct tally *tally, struct keys *keys, struct context_limits limits);
void tally_deinit(struct tally *tally);

void tally_add(struct tally *tally, struct history *history, struct stack_result stack,
               uint64_t count);

/* Also warns of each binary whose stacks are mostly useless. */
void tally_write(struct tally *tally, struct writer *writer, struct binary_set *binaries);

#endif
