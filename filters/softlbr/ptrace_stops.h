/* Waiting for traced threads. SIGCHLD must be blocked in every thread of ours. */
#ifndef FILTERS_SOFTLBR_PTRACE_STOPS_H
#define FILTERS_SOFTLBR_PTRACE_STOPS_H

#include <signal.h>
#include <stdint.h>
#include <sys/ptrace.h>

/* Any other stop is a signal about to be delivered, or has a higher byte and means job control. */
enum {
    STOP_NONE = 0,  /* The deadline has passed. */
    STOP_GONE = -1, /* The thread has ended. */
    STOP_INTERRUPT = PTRACE_EVENT_STOP << 8 | SIGTRAP,
    STOP_FORK = PTRACE_EVENT_FORK << 8 | SIGTRAP, /* We now trace the child too. */
    STOP_VFORK = PTRACE_EVENT_VFORK << 8 | SIGTRAP,
    STOP_SYSCALL = 0x80 | SIGTRAP,
};

int wait_for_stop(pid_t tid, int64_t deadline);

/* The same without sleeping, for a stop that is due sooner than we could be woken. */
int spin_for_stop(pid_t tid, int64_t deadline);

/* Runs a function in a thread of its own, and returns once everything that it traced is free. */
void run_as_tracer(void (*function)(void *), void *argument);

/* Ends such a thread early, and then fails the program with this status. */
_Noreturn void fail_as_tracer(int status);

/* The signal to hand on when resuming from this stop, or 0. */
static inline int signal_of_stop(int stop)
{
    return stop > 0 && stop < NSIG ? stop : 0;
}

#endif
