/* The pre-inlined profile, within a size in bytes if one is given. */
#ifndef FILTERS_PREINLINE_SIZE_LIMIT_H
#define FILTERS_PREINLINE_SIZE_LIMIT_H

#include "filters/preinline/decide.h"

struct preinline_job {
    const struct preinline_input *program;
    struct inline_policy policy;
    bool keep_contexts;
    uint64_t max_size; /* Of the extbinary file; 0 for any. */
};

/* Initializes and finalizes `out`, raising the policy's floor as little as makes it fit. Returns
 * how many functions were left out. Fails if not even one fits. */
uint64_t preinline_within_limit(struct profile *out, struct preinline_job job);

#endif
