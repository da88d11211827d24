#include "filters/softlbr/rate_limit.h"

#include "filters/softlbr/clock.h"

#include <sys/param.h>

#define FIRST_GUESS (600 * MICROSECOND)

enum { SMOOTHING = 16, REPAYMENT_POLLS = 32, OUTLIER = 4 };

void rate_limit_init(struct rate_limit *limit, double budget)
{
    int64_t time = now();

    *limit = (struct rate_limit){
        .budget = budget, .start = time, .charged = time, .burst_cost = FIRST_GUESS};
}

int64_t rate_limit_tick(struct rate_limit *limit)
{
    int64_t behind = now() - limit->start - limit->smooth_time;

    /* The lag builds up gradually, so that the first polls are not worth less than later ones. */
    limit->polls++;
    limit->smooth_time += 1 + behind / (int64_t)MIN(1 + limit->polls / 4, SMOOTHING);
    return limit->smooth_time;
}

int64_t rate_limit_gap(const struct rate_limit *limit)
{
    return (int64_t)(limit->burst_cost * (1 / limit->budget - 1));
}

/* The gap follows the mean cost rather than the last one, so that what a burst finds has little
 * bearing on when the next is taken. Polls that find nothing running wait just as long, which keeps
 * the budget for the time that the program does run. Early on it adapts faster, since the first
 * bursts cost the most and a short run has no time to make up for them. */
int64_t rate_limit_next(struct rate_limit *limit, int64_t cost, bool took_burst)
{
    int64_t time = now();

    limit->bursts += took_burst;
    /* One poll that cost far more, say for a long list of mappings, is only a debt. */
    if (took_burst)
        limit->burst_cost += (MIN((double)cost, OUTLIER * limit->burst_cost) - limit->burst_cost) /
                             (double)MIN(2 + limit->bursts, SMOOTHING);
    limit->debt += (double)cost - (double)(time - limit->charged) * limit->budget;
    limit->debt = MAX(limit->debt, -limit->burst_cost * SMOOTHING);
    limit->charged = time;
    double repayment = limit->debt / (double)MIN(4 + limit->bursts / 4, REPAYMENT_POLLS);
    double due = limit->burst_cost + MAX(repayment, 0);
    return time + (int64_t)(due * (1 / limit->budget - 1) * (0.5 + random_fraction()));
}
