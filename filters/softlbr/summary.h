/* What the user is told when a recording is closed. */
#ifndef FILTERS_SOFTLBR_SUMMARY_H
#define FILTERS_SOFTLBR_SUMMARY_H

#include "filters/softlbr/recording_output.h"

/* Why an attempt at a burst gave no samples. */
enum miss_reason {
    MISS_REFUSED,
    MISS_HAS_CHILDREN,
    MISS_CHECKS_LEAKS,
    MISS_FOREIGN,
    MISS_TOO_SHORT,
    MISS_EMULATOR_FAILED,
    MISS_BACKED_UP,
    MISS_REASONS
};

/* A zeroed one has counted nothing. */
struct attempt_counts {
    uint64_t attempts, misses[MISS_REASONS];
    uint64_t unsupported; /* Bursts of this recording that ended at such an instruction. */
    bool reported[MISS_REASONS];
    char *refusal; /* Owned; the cause of the last one. */
};

/* Each reason is reported once, however many recordings there are. */
void summarize(struct attempt_counts *counts, const struct recording_output *output);

#endif
