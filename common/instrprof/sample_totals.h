/* A sample profile summed by the functions of an instrumentation profile. An inlinee that has no
 * counters of its own was inlined before instrumentation, and so belongs to the function around it.
 */
#ifndef COMMON_INSTRPROF_SAMPLE_TOTALS_H
#define COMMON_INSTRPROF_SAMPLE_TOTALS_H

#include "common/profile/profile.h"

struct sample_totals {
    bool instrumented; /* Set by the caller, for the names that samples may go to. */
    bool ambiguous;    /* This sampled name fits several static functions, and went to none. */
    uint64_t entries;  /* The sum of its instances' entry estimates. */
    uint64_t largest;  /* Line count. */
    uint64_t samples;  /* The sum of the line counts. */
};

/* `by_name` has an item for each name id. A top-level function profile that fits no instrumented
 * function stays under its own name. The samples must be finalized. */
void total_samples_by_function(const struct profile *samples, struct sample_totals *by_name);

#endif
