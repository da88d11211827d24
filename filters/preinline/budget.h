/* The pre-inlined profile, within a size in bytes if one is given. */
#ifndef FILTERS_PREINLINE_BUDGET_H
#define FILTERS_PREINLINE_BUDGET_H

#include "filters/preinline/plan.h"

struct job {
    const struct program *program;
    struct policy policy;
    bool keep_contexts;
    uint64_t max_size; /* Of the extbinary file; 0 for any. */
};

/* Initializes and settles `out`, raising the policy's floor as little as makes it fit. Returns how
 * many functions were left out. Fails if not even one fits. */
uint64_t preinline_within_budget(struct profile *out, struct job job);

#endif
