/* The distribution of a profile's counts, from which compilers take what is hot and what is cold.
 * Sample and instrumentation profiles share it. */
#ifndef COMMON_PROFILE_SUMMARY_H
#define COMMON_PROFILE_SUMMARY_H

#include "common/base/table.h"
#include "common/profile/profile.h"

enum { SUMMARY_CUTOFFS = 16, SUMMARY_HOT_CUTOFF = 990000, SUMMARY_COLD_CUTOFF = 999999 };

struct cutoff {
    uint32_t per_million; /* Of the total, reached by the largest counts. */
    uint64_t least_count; /* The smallest of those. */
    uint64_t counts_used;
};

struct summary {
    uint64_t total, max_count, counts;
    uint64_t max_head, functions; /* Left to the caller, except by profile_summarize. */
    struct cutoff cutoffs[SUMMARY_CUTOFFS];
    struct table frequencies; /* Held between summary_start and summary_finish. */
};

void summary_start(struct summary *summary);
void summary_add(struct summary *summary, uint64_t count);
void summary_finish(struct summary *summary);

/* Of a finalized profile, with contexts merged by function. Nothing is left to release. */
struct summary profile_summarize(const struct profile *profile);

/* The least count at the first cutoff that is no lower than this one. */
uint64_t summary_threshold(const struct summary *summary, uint32_t per_million);

#endif
