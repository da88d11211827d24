/* Decides which instrumented functions the samples prove too cold, and raises them. */
#ifndef FILTERS_SUPPLEMENT_CHANGES_H
#define FILTERS_SUPPLEMENT_CHANGES_H

#include "common/instrprof/instrprof.h"

/* A threshold of 0 is taken from its profile's summary. */
struct supplement_thresholds {
    uint64_t instrprof_hot, instrprof_cold, sample_hot, sample_cold;
    uint64_t min_counters;
    double zero_share;
};

enum change_action {
    ACTION_MARKED,
    ACTION_SCALED,
    ACTION_TOO_SMALL,
    ACTION_SEVERAL_VERSIONS,
    ACTION_AMBIGUOUS,
    ACTION_COUNT
};

/* A function that is warm or hot in the samples and cold in the counters, and what was done. */
struct change {
    const struct name *name;
    enum change_action action;
    enum hotness heat;
    uint64_t sample_count;
    uint32_t counters, zeros;
    uint64_t old_largest, new_largest;
};

struct changes {
    ARRAY(struct change) list; /* Most sampled first. The caller releases it. */
    size_t matched;            /* Instrumented functions that have samples, cold or not. */
};

/* Changes `instr`, and fills in the thresholds that were 0. Both profiles must be finalized. */
struct changes supplement_profile(struct instrprof *instrprof, const struct profile *samples,
                                  struct supplement_thresholds *thresholds);

#endif
