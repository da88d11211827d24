/* A perf_event timer on one thread, which fires once, at a moment when that runs in user mode. */
#ifndef FILTERS_SOFTLBR_USER_TIMER_H
#define FILTERS_SOFTLBR_USER_TIMER_H

#include "filters/softlbr/clock.h"

#include <stdbool.h>
#include <sys/types.h>

/* Of the thread's processor time. A tick that falls in the kernel is passed over. */
#define USER_TIMER_PERIOD (60 * MICROSECOND)

struct user_timer {
    int fd;
    int signal; /* That it sends to the thread. If 0, it writes to `ring` instead. */
    struct perf_event_mmap_page *ring;
    uint64_t total, head; /* Its count and the ring's position, when it was armed. */
};

#define USER_TIMER_CLOSED ((struct user_timer){.fd = -1})

/* Opens it, unless it is open for this signal already. False, with errno, if that fails. */
bool user_timer_open(struct user_timer *timer, pid_t tid, int signal);

/* Only a timer that has fired can be armed again; close any other. */
void user_timer_arm(struct user_timer *timer);
void user_timer_disarm(struct user_timer *timer);
void user_timer_close(struct user_timer *timer);

/* The thread's processor time while it has been armed. */
int64_t user_timer_elapsed(const struct user_timer *timer);

/* For a timer without a signal: when it fired, or 0 if it has not by the deadline. */
int64_t user_timer_spin(const struct user_timer *timer, int64_t deadline);
int64_t user_timer_wait(const struct user_timer *timer, int64_t deadline);

#endif
