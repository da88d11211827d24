/* Every reason for which a filter leaves addresses out. Filters that share a reason must spell it
 * alike, so that their `skipped` records add up. */
#ifndef COMMON_ADDRESSES_SKIP_REASONS_H
#define COMMON_ADDRESSES_SKIP_REASONS_H

#include "common/stream/writer.h"

enum skip_reason {
    SKIP_NONE,
    /* In a recording. */
    SKIP_NOT_SELECTED,
    SKIP_LOST,
    SKIP_UNKNOWN_EVENT,
    SKIP_MALFORMED_ENTRY,
    SKIP_MALFORMED_LINE,
    SKIP_NO_BRANCHES,
    SKIP_REPEAT,
    SKIP_WRONG_PATH,
    SKIP_NOT_TAKEN,
    SKIP_ABORTED,
    SKIP_DEFERRED_STACK,
    /* Ranges, in the order in which they are reported. */
    SKIP_UNMAPPED,
    SKIP_BROKEN,
    SKIP_OUTSIDE_FUNCTIONS,
    SKIP_OFF_INSTRUCTIONS,
    SKIP_BACKWARD,
    SKIP_ACROSS_FUNCTIONS,
    SKIP_PAST_BRANCH,
    SKIP_WITHOUT_DEBUG_INFO,
    SKIP_WITHOUT_FIRST_LINE,
    SKIP_WITHOUT_PROBES,
    SKIP_UNREADABLE,
    /* Others. */
    SKIP_IMPOSSIBLE_BRANCH,
    SKIP_UNRELATED_STACK,
    SKIP_NO_FRAME_POINTER,
    SKIP_IP_OUTSIDE_FUNCTIONS,
    SKIP_IP_OFF_INSTRUCTIONS,
    SKIP_REASON_COUNT
};

/* "COUNT UNIT REASON" reads as a phrase. The remedy may be NULL. */
struct skip_text {
    const char *unit, *reason, *remedy;
};

extern const struct skip_text skip_texts[SKIP_REASON_COUNT];

#define SAME_BUILD "give the very build that was recorded"

/* Writes a `skipped` record, unless the count is 0. */
void put_skipped(struct writer *writer, struct keys *keys, const struct label *binary,
                 enum skip_reason reason, uint64_t count);

#endif
