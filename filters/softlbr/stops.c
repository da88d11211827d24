#include "filters/softlbr/stops.h"

#include "common/base/diag.h"
#include "filters/softlbr/clock.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CHECK_MICROSECONDS = 50, MAX_EXIT_CHECKS = 10000 };

int wait_for_stop(pid_t tid, int64_t deadline)
{
    sigset_t child;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (;;) {
        siginfo_t info = {0};

        /* WNOWAIT leaves a signal with the thread, so that it is still delivered if we die. */
        if (waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOWAIT | WNOHANG | __WALL) != 0)
            return STOP_GONE;
        if (info.si_pid)
            return info.si_status;
        struct timespec left = timespec_of(deadline - now());
        if (sigtimedwait(&child, NULL, &left) < 0 && errno == EAGAIN)
            return STOP_NONE;
    }
}

struct tracer {
    void (*function)(void *);
    void *argument;
    pid_t tid;
};

static void *start_tracer(void *argument)
{
    struct tracer *tracer = argument;

    tracer->tid = gettid();
    tracer->function(tracer->argument);
    return NULL;
}

void run_as_tracer(void (*function)(void *), void *argument)
{
    struct tracer tracer = {function, argument, 0};
    pthread_t thread;

    errno = pthread_create(&thread, NULL, start_tracer, &tracer);
    if (errno)
        fail_errno("cannot start a thread");
    pthread_join(thread, NULL);
    /* Joining ends before the kernel has detached the tracees. Until it has, a wait for our
     * children could swallow one of their signals. */
    for (int tries = 0; tries < MAX_EXIT_CHECKS && tgkill(getpid(), tracer.tid, 0) == 0; tries++)
        usleep(EXIT_CHECK_MICROSECONDS);
}
