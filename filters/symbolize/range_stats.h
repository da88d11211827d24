/* Accounts for what became of a binary's ranges and branches. */
#ifndef FILTERS_SYMBOLIZE_RANGE_STATS_H
#define FILTERS_SYMBOLIZE_RANGE_STATS_H

#include "common/elf/binary.h"
#include "common/stream/writer.h"

enum range_fate {
    RANGE_USED,
    RANGE_OUTSIDE_FUNCTIONS,
    RANGE_OFF_INSTRUCTIONS,
    RANGE_BACKWARDS,
    RANGE_ACROSS_FUNCTIONS,
    RANGE_PAST_BRANCH,
    RANGE_WITHOUT_DEBUG_INFO,
    RANGE_WITHOUT_FIRST_LINE,
    RANGE_WITHOUT_PROBES,
    RANGE_FATE_COUNT
};

struct range_stats {
    uint64_t ranges[RANGE_FATE_COUNT];
    /* Branches within the binary, and those of them that its instructions cannot make. */
    uint64_t branches, misfits, distinct_misfits;
};

/* Fails if the branches show that another binary was recorded. */
void range_stats_check_fit(const struct range_stats *stats, const struct binary *binary,
                           const struct label *key);

/* Says why few or none of a binary's ranges were used; fails for none, if `fatal`. */
void range_stats_explain_losses(const struct range_stats *stats, const struct binary *binary,
                                const struct label *key, bool fatal);

void range_stats_write(const struct range_stats *stats, const struct label *key, struct keys *keys,
                       struct writer *writer);

#endif
