#include "filters/softlbr/stops.h"

#include "filters/softlbr/clock.h"

#include <errno.h>
#include <sys/wait.h>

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
