/* Stops one thread for a moment, without its noticing.
 *
 * A stop that finds a thread inside a system call can make that call fail or return early. So a
 * perf_event timer that only fires in user mode sends the thread a signal, which we intercept. The
 * signal is one that does nothing if it is delivered, so our death at any moment is harmless.
 * Without such a timer or signal, the thread is interrupted, and syscalls.h repairs the call. */
#ifndef FILTERS_SOFTLBR_HALT_H
#define FILTERS_SOFTLBR_HALT_H

#include "filters/softlbr/tasks.h"

enum halt_result {
    HALT_STOPPED, /* In user mode. Call halt_release next. */
    HALT_MISSED,  /* Not this time. */
    HALT_REFUSED, /* ptrace is not allowed; see errno. */
    /* It went to sleep first, or has a new child. ptrace cannot let go of a thread without waking
     * it, but the end of the tracing thread does, so the caller's thread must end now. */
    HALT_ENTANGLED,
};

struct halter {
    int own_timer;   /* -1 if timers are not allowed. While open, it makes others quick to open. */
    int timer_error; /* Why not. */
    uint64_t interrupts;  /* Stops made without a timer. */
    uint64_t spared;      /* Stops not made, for the sake of other threads. */
    struct buffer status; /* The last thread's /proc/PID/status. */
};

void halter_init(struct halter *halter);
void halter_deinit(struct halter *halter);

enum halt_result halt_thread(struct halter *halter, struct thread *thread);
/* False if it is being killed, which leaves us as with HALT_ENTANGLED. */
bool halt_release(const struct thread *thread);

#endif
