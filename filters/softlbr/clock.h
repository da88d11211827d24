/* Time in nanoseconds, and the chance that keeps sampling out of step with the program. */
#ifndef FILTERS_SOFTLBR_CLOCK_H
#define FILTERS_SOFTLBR_CLOCK_H

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline int64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};

    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of(int64_t time)
{
    return time > 0 ? (struct timespec){time / SECOND, time % SECOND} : (struct timespec){0};
}

/* At least 0 and less than 1. */
static inline double random_fraction(void)
{
    return drand48();
}

#endif
