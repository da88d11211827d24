#include "filters/softlbr/pace.h"

#include "filters/softlbr/clock.h"

#include <sys/param.h>

#define FIRST_GUESS (200 * MICROSECOND)

enum { SMOOTHING = 16 };

void pace_init(struct pace *pace, double budget)
{
    *pace = (struct pace){.budget = budget, .start = now(), .burst_cost = FIRST_GUESS};
}

/* The pause follows the mean cost rather than the last one, so that what a burst finds has little
 * bearing on when the next is taken. Polls that find nothing running wait just as long, which keeps
 * the budget for the time that the program does run. */
int64_t pace_next(struct pace *pace, int64_t cost, bool took_burst)
{
    int64_t time = now();

    pace->spent += (double)cost;
    if (took_burst)
        pace->burst_cost += ((double)cost - pace->burst_cost) / SMOOTHING;
    double overdrawn = pace->spent / pace->budget - (double)(time - pace->start);
    double pause = pace->burst_cost * (1 / pace->budget - 1);

    if (overdrawn > 0)
        pause += overdrawn / SMOOTHING;
    else
        pace->spent -= overdrawn * pace->budget;
    return time + (int64_t)(pause * (0.5 + random_fraction()));
}
