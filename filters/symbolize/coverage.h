/* Adds up spans into a count for each instruction, one function in one context at a time. */
#ifndef FILTERS_SYMBOLIZE_COVERAGE_H
#define FILTERS_SYMBOLIZE_COVERAGE_H

#include "filters/symbolize/trace.h"

/* Neighbouring instructions with one count, which is not 0. */
struct stretch {
    uint32_t first, end; /* The end is excluded. */
    uint64_t count;
};

struct coverage {
    const struct context *context;
    struct function *function;
    ARRAY(struct stretch) stretches; /* In order. */

    const struct span *next, *end;
    ARRAY(struct boundary) boundaries;
};

/* Reorders the trace's spans. The functions of one binary come together. */
void coverage_start(struct coverage *coverage, struct trace *trace);
/* False at the end, when nothing is left to release. */
bool coverage_next(struct coverage *coverage);

#endif
