/* A total is in other units than line counts, except with probes. To move or drop a line, the
 * function profile's own part of the total is divided among its lines in proportion. */
#ifndef FILTERS_MATCH_SHARES_H
#define FILTERS_MATCH_SHARES_H

#include "common/base/count.h"
#include "common/profile/profile.h"

struct shares {
    uint64_t own;   /* The total without the inlinees'. */
    uint64_t lines; /* The sum of the line counts. */
};

static inline struct shares shares_of(const struct function_samples *samples)
{
    struct shares shares = {samples->total, 0};

    ARRAY_EACH(inlinee, &samples->inlinees)
        shares.own = count_subtract(shares.own, (*inlinee)->total);
    ARRAY_EACH(line, &samples->lines)
        shares.lines = count_add(shares.lines, line->count);
    return shares;
}

/* The part of the total that goes with line counts of this sum. */
static inline uint64_t share_of(struct shares shares, uint64_t counts)
{
    return shares.lines ? count_scale(counts, shares.own, shares.lines) : counts;
}

#endif
