/* Spaces the polls so that recording stays within its share of the time. */
#ifndef FILTERS_SOFTLBR_RATE_LIMIT_H
#define FILTERS_SOFTLBR_RATE_LIMIT_H

#include <stdbool.h>
#include <stdint.h>

/* Times are in nanoseconds. */
struct rate_limit {
    double budget; /* A fraction. */
    int64_t start;
    double debt;       /* What has been spent beyond the budget. */
    int64_t charged;   /* When that was last worked out. */
    double burst_cost; /* A running mean. */
    uint64_t polls, bursts;
    int64_t smooth_time;
};

void rate_limit_init(struct rate_limit *limit, double budget);

/* Call it at each poll. Returns the time since the start, evened out: bursts then weigh about the
 * same, whatever chance and the scheduler have done to the gaps between them. */
int64_t rate_limit_tick(struct rate_limit *limit);

/* The usual time from one poll to the next. */
int64_t rate_limit_gap(const struct rate_limit *limit);

/* Counts the cost of one poll, and returns the time for the next. */
int64_t rate_limit_next(struct rate_limit *limit, int64_t cost, bool took_burst);

#endif
