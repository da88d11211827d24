/* Takes one burst: stops a thread, has the emulator run on from there, and follows the thread
 * through the system calls that the emulator comes to. */
#ifndef FILTERS_SOFTLBR_BURST_H
#define FILTERS_SOFTLBR_BURST_H

#include "filters/softlbr/sandbox.h"
#include "filters/softlbr/stop_thread.h"

struct burst {
    enum stop_result result; /* Never THREAD_STOPPED. */
    bool has_trace;          /* In the emulator. */
    int64_t time;            /* Of the first stop, or 0. */
    int64_t lost;            /* An estimate of the time that the thread has lost. */
    double user_share;       /* Of the processor time in code like this. */
};

/* The stopper must have looked at the thread, and the sandbox begun. `patience` is how long a
 * system call may take. */
struct burst take_burst(struct stopper *stopper, struct sandbox *sandbox,
                        struct traced_thread *thread, int64_t patience);

#endif
