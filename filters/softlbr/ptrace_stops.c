#include "filters/softlbr/ptrace_stops.h"

#include "common/base/diag.h"
#include "filters/softlbr/clock.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CHECK_MICROSECONDS = 50, MAX_EXIT_CHECKS = 10000 };

int spin_for_stop(pid_t tid, int64_t deadline)
{
    do {
        siginfo_t info = {0};

        /* WNOWAIT leaves a signal with the thread, so that it is still delivered if we die. */
        if (waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOWAIT | WNOHANG | __WALL) != 0)
            return STOP_GONE;
        if (info.si_pid)
            return info.si_status;
    } while (now() < deadline);
    return STOP_NONE;
}

int wait_for_stop(pid_t tid, int64_t deadline)
{
    sigset_t child;
    int stop;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    while ((stop = spin_for_stop(tid, 0)) == STOP_NONE) {
        struct timespec left = timespec_of(deadline - now());

        if (sigtimedwait(&child, NULL, &left) < 0 && errno == EAGAIN)
            break;
    }
    return stop;
}

struct tracer_thread {
    void (*function)(void *);
    void *argument;
    pid_t tid;
};

static void *start_tracer(void *argument)
{
    struct tracer_thread *tracer = argument;

    tracer->tid = gettid();
    tracer->function(tracer->argument);
    return NULL;
}

void run_as_tracer(void (*function)(void *), void *argument)
{
    struct tracer_thread tracer = {function, argument, 0};
    pthread_t thread;
    void *failure;

    errno = pthread_create(&thread, NULL, start_tracer, &tracer);
    if (errno)
        fail_errno("cannot start a thread");
    pthread_join(thread, &failure);
    /* Joining ends before the kernel has detached the tracees. Until it has, a wait for our
     * children could swallow one of their signals. */
    for (int tries = 0; tries < MAX_EXIT_CHECKS && tgkill(getpid(), tracer.tid, 0) == 0; tries++)
        usleep(EXIT_CHECK_MICROSECONDS);
    if (failure)
        exit_failed((int)(intptr_t)failure);
}

void fail_as_tracer(int status)
{
    pthread_exit((void *)(intptr_t)status);
}
