/* Sums the ranges and branches of samples by calling context. */
#ifndef FILTERS_UNWIND_CONTEXT_COUNTS_H
#define FILTERS_UNWIND_CONTEXT_COUNTS_H

#include "common/stream/writer.h"
#include "filters/unwind/stack.h"

struct context_limits {
    uint64_t depth, cycle, recursion;
};

struct context_counts {
    struct keys *keys; /* Borrowed. */
    struct context_limits limits;
    ARRAY(struct counted_trace) runs;
    struct index run_index;
    struct table skips;
    struct table contexts; /* Those of recent stacks, which saves compressing them again. */
};

void context_counts_init(struct context_counts *counts, struct keys *keys,
                         struct context_limits limits);
void context_counts_deinit(struct context_counts *counts);

void context_counts_add(struct context_counts *counts, struct replay *replay,
                        struct stack_result stack, uint64_t count);

/* Also warns of each binary whose stacks are mostly useless. */
void context_counts_write(struct context_counts *counts, struct writer *writer,
                          struct binary_set *binaries);

#endif
