/* Counts for code of the new binary that no old location maps to, worked out for one function. */
#ifndef FILTERS_MATCH_ESTIMATE_H
#define FILTERS_MATCH_ESTIMATE_H

#include "filters/match/anchor_flow.h"
#include "filters/match/function_match.h"

struct estimated_line {
    struct location location;
    double count;
};

struct estimated_call {
    struct location location;
    const struct name *callee;
    double count;
    double lost_nearby; /* The largest old count that had no place in that part of the caller. */
};

/* Its counts are for each unit of something that the maker names. */
struct estimate {
    ARRAY(struct estimated_line) lines;
    ARRAY(struct estimated_call) calls;
};

void estimate_deinit(struct estimate *estimate);

static inline uint64_t estimated_count(double count, double units)
{
    return count * units < 0x1p64 ? (uint64_t)__builtin_round(count * units) : UINT64_MAX;
}

/* Both of these take the function's anchors with their control flow, and a count for each of them
 * that has only its weight. */

/* What a repaired function lacks, for each count of its old anchors: the calls that are new, and
 * the lines of a function that was much changed. */
struct estimate estimate_repaired(struct function_map *map, const struct function_match *match,
                                  struct anchors *new, struct anchor_count *counts);

/* All of a function without a profile, for each entry. `match` is its old self, beyond repair, and
 * `caller` one from which code may have moved into it; either may be NULL. Unless `is_hot`, it is
 * left empty if no code has. Moved code may tell more of `entries` than the callers did. */
struct whole_function {
    const struct function_match *match, *caller;
    double entries;
    bool is_hot;
};

struct estimate estimate_whole(struct function_map *map, struct whole_function *function,
                               struct anchors *new, struct anchor_count *counts);

#endif
