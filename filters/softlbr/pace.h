/* Spaces the polls so that recording stays within its share of the time. */
#ifndef SOFTLBR_PACE_H
#define SOFTLBR_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Times are in nanoseconds. */
struct pace {
    double budget; /* A fraction. */
    int64_t start;
    double spent;
    double burst_cost; /* A running mean. */
};

void pace_init(struct pace *pace, double budget);

/* Counts the cost of one poll, and returns the time for the next. */
int64_t pace_next(struct pace *pace, int64_t cost, bool took_burst);

#endif
