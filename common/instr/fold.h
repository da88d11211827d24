/* A sample profile summed by the functions of an instrumentation profile. An inlinee that has no
 * counters of its own was inlined before instrumentation, and so belongs to the function around it.
 */
#ifndef COMMON_INSTR_FOLD_H
#define COMMON_INSTR_FOLD_H

#include "common/profile/profile.h"

struct folded {
    bool instrumented; /* Set by the caller, for the names that samples may go to. */
    bool ambiguous;    /* This sampled name fits several static functions, and went to none. */
    uint64_t entries;  /* The sum of its instances' entry estimates. */
    uint64_t largest;  /* Line count. */
    uint64_t samples;  /* The sum of the line counts. */
};

/* `by_name` has an item for each name id. A top-level body that fits no instrumented function
 * stays under its own name. The samples must be settled. */
void fold_samples(const struct profile *samples, struct folded *by_name);

#endif
