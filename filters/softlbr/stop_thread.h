/* Stops one thread for a moment, without its noticing.
 *
 * A stop that finds a thread inside a system call can make that call fail or return early. So a
 * timer that only fires in user mode chooses the moment. In a threaded glibc program, the timer
 * itself stops the thread, with a signal that the program can neither block nor wait for. Any other
 * thread gets no signal: we interrupt it on seeing the timer fire, and syscall_repair.h puts right
 * a call that it has entered in between. A timer costs as much as a third of a burst in a virtual
 * machine, so for such a thread we do without it for as long as it keeps out of the kernel. */
#ifndef FILTERS_SOFTLBR_STOP_THREAD_H
#define FILTERS_SOFTLBR_STOP_THREAD_H

#include "filters/softlbr/threads.h"

enum stop_result {
    THREAD_STOPPED,  /* Outside any system call. Call release_thread in the end. */
    THREAD_RELEASED, /* Or it was never traced. */
    THREAD_REFUSED,  /* ptrace is not allowed; see errno. */
    THREAD_SPARED,   /* A stop could harm other threads. */
    /* It went to sleep first, or has a new child. ptrace cannot let go of a thread without waking
     * it, but the end of the tracing thread does, so the caller's thread must end now. */
    THREAD_STILL_TRACED,
};

struct stopper {
    struct user_timer own_timer;   /* While it is open, others are quick to open. */
    int timer_error;               /* Why timers are not allowed, or 0. */
    struct buffer status, scratch; /* The first is the last thread's /proc/PID/status. */

    /* Of the last stop_thread, and the stops since. */
    int64_t timed;    /* How long the thread ran under the timer. */
    bool is_wary;     /* The thread may have a child whose end would harm another thread. */
    int failed_spins; /* In a row. They fail if the thread shares our processor. */
};

void stopper_init(struct stopper *stopper);
void stopper_deinit(struct stopper *stopper);

/* Reads the thread's status, which stop_thread needs. False unless it is runnable. */
bool stopper_look_at(struct stopper *stopper, struct traced_thread *thread);

enum stop_result stop_thread(struct stopper *stopper, struct traced_thread *thread);

/* Lets a stopped thread run through its next system call, and stops it on its return, unless that
 * takes longer than `patience`. */
enum stop_result stop_after_system_call(struct stopper *stopper, struct traced_thread *thread,
                                        int64_t patience);

/* THREAD_RELEASED, or THREAD_STILL_TRACED if it is being killed. */
enum stop_result release_thread(const struct traced_thread *thread);

#endif
