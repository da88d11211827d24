/* Adds up ranges into a count for each instruction, one function in one context at a time. */
#ifndef FILTERS_SYMBOLIZE_COVERAGE_H
#define FILTERS_SYMBOLIZE_COVERAGE_H

#include "filters/symbolize/resolved_counts.h"

/* Neighbouring instructions with one count, which is not 0. */
struct counted_run {
    uint32_t first, end; /* The end is excluded. */
    uint64_t count;
};

struct coverage {
    const struct context *context;
    struct function *function;
    ARRAY(struct counted_run) runs; /* In order. */

    const struct resolved_range *next, *end;
    ARRAY(struct boundary) boundaries;
};

/* Reorders the resolved counts's ranges. The functions of one binary come together. */
void coverage_start(struct coverage *coverage, struct resolved_counts *counts);
/* False at the end, when nothing is left to release. */
bool coverage_next(struct coverage *coverage);

#endif
