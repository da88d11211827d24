#include "filters/softlbr/pace.h"

#include "filters/softlbr/clock.h"

#include <sys/param.h>

#define FIRST_GUESS (400 * MICROSECOND)

enum { SMOOTHING = 16, REPAYMENT_POLLS = 32 };

void pace_init(struct pace *pace, double budget)
{
    int64_t time = now();

    *pace =
        (struct pace){.budget = budget, .start = time, .charged = time, .burst_cost = FIRST_GUESS};
}

int64_t pace_tick(struct pace *pace)
{
    int64_t behind = now() - pace->start - pace->smooth_time;

    /* The lag builds up gradually, so that the first polls are not worth less than later ones. */
    pace->polls++;
    pace->smooth_time += 1 + behind / (int64_t)MIN(1 + pace->polls / 4, SMOOTHING);
    return pace->smooth_time;
}

/* The pause follows the mean cost rather than the last one, so that what a burst finds has little
 * bearing on when the next is taken. Polls that find nothing running wait just as long, which keeps
 * the budget for the time that the program does run. Early on it adapts faster, since the first
 * bursts cost the most and a short run has no time to make up for them. */
int64_t pace_next(struct pace *pace, int64_t cost, bool took_burst)
{
    int64_t time = now();

    pace->bursts += took_burst;
    if (took_burst)
        pace->burst_cost +=
            ((double)cost - pace->burst_cost) / (double)MIN(2 + pace->bursts, SMOOTHING);
    pace->debt += (double)cost - (double)(time - pace->charged) * pace->budget;
    pace->debt = MAX(pace->debt, -pace->burst_cost * SMOOTHING);
    pace->charged = time;
    double repayment = pace->debt / (double)MIN(4 + pace->bursts / 4, REPAYMENT_POLLS);
    double due = pace->burst_cost + MAX(repayment, 0);
    return time + (int64_t)(due * (1 / pace->budget - 1) * (0.5 + random_fraction()));
}
