#include "filters/softlbr/halt.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"
#include "filters/softlbr/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMER_PERIOD (30 * MICROSECOND)
#define CHECK_PERIOD (1 * MILLISECOND)
#define PATIENCE (100 * MILLISECOND)

/* glibc keeps this signal for itself, never blocks it, and ignores it unless it was the sender. */
enum { SIGNAL_SETXID = 33 };

static int open_timer(pid_t tid)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attr,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = TIMER_PERIOD,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };

    return (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

void halter_init(struct halter *halter)
{
    *halter = (struct halter){.own_timer = open_timer(0)};
    halter->timer_error = halter->own_timer < 0 ? errno : 0;
}

void halter_deinit(struct halter *halter)
{
    if (halter->own_timer >= 0)
        close(halter->own_timer);
    buffer_deinit(&halter->status);
}

static bool has_signal(const struct halter *halter, const char *set, int number)
{
    return procfs_hex_field(&halter->status, set) >> (number - 1) & 1;
}

static bool is_ignored(const struct halter *halter, int number)
{
    bool by_default =
        number == SIGURG || number == SIGWINCH || number == SIGCHLD || number == SIGCONT;

    return has_signal(halter, "SigIgn", number) ||
           (by_default && !has_signal(halter, "SigCgt", number));
}

/* One that would stop the thread while it is traced, and do nothing otherwise; or 0. */
static int harmless_signal(const struct halter *halter)
{
    static const int candidates[] = {SIGURG, SIGWINCH};

    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (is_ignored(halter, candidates[i]) && !has_signal(halter, "SigBlk", candidates[i]))
            return candidates[i];
    return has_signal(halter, "SigCgt", SIGNAL_SETXID) &&
                   !has_signal(halter, "SigBlk", SIGNAL_SETXID)
               ? SIGNAL_SETXID
               : 0;
}

static bool read_status(struct halter *halter, const struct thread *thread)
{
    return procfs_read(&halter->status, "%d/task/%d/status", thread->process->pid, thread->tid);
}

static bool is_runnable(const struct halter *halter)
{
    return procfs_field(&halter->status, "State").data[0] == 'R';
}

static bool prepare_timer(struct thread *thread, int signal_number)
{
    if (thread->timer < 0) {
        struct f_owner_ex owner = {F_OWNER_TID, thread->tid};

        thread->timer = open_timer(thread->tid);
        if (thread->timer < 0)
            return false;
        if (fcntl(thread->timer, F_SETOWN_EX, &owner) != 0 ||
            fcntl(thread->timer, F_SETFL, O_ASYNC) != 0) {
            thread_drop_timer(thread);
            return false;
        }
    }
    return fcntl(thread->timer, F_SETSIG, signal_number) == 0;
}

/* The stop's code, or 0 at the deadline. WNOWAIT leaves a signal with the thread, so that it is
 * still delivered if we die. */
static int wait_for_stop(pid_t tid, int64_t deadline)
{
    sigset_t child;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (;;) {
        siginfo_t info = {0};

        if (waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOWAIT | WNOHANG | __WALL) != 0)
            return 0;
        if (info.si_pid)
            return info.si_status;
        struct timespec left = timespec_of(deadline - now());
        if (sigtimedwait(&child, NULL, &left) < 0 && errno == EAGAIN)
            return 0;
    }
}

/* Waits for as long as the thread still wants to run. */
static int wait_while_runnable(struct halter *halter, const struct thread *thread)
{
    int64_t deadline = now() + PATIENCE;

    for (int64_t period = CHECK_PERIOD; now() < deadline; period += period / 2) {
        int stop = wait_for_stop(thread->tid, now() + period);

        if (stop)
            return stop;
        if (!read_status(halter, thread) || !is_runnable(halter))
            break;
    }
    return wait_for_stop(thread->tid, 0);
}

static bool is_timer_signal(const struct thread *thread, int stop, int signal_number)
{
    siginfo_t info;

    return stop == signal_number && ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info) == 0 &&
           info.si_code == POLL_HUP && info.si_fd == thread->timer;
}

/* Lets go of a thread that stopped for a reason of its own. */
static enum halt_result pass_on(struct halter *halter, const struct thread *thread, int stop)
{
    int signal_number = stop >> 8 ? 0 : stop;

    /* An ignored signal wakes a thread only because it is traced. */
    if (signal_number && is_ignored(halter, signal_number))
        syscall_restart(thread->tid);
    return ptrace(PTRACE_DETACH, thread->tid, 0, (long)signal_number) == 0 ? HALT_MISSED
                                                                           : HALT_ENTANGLED;
}

static enum halt_result halt_by_timer(struct halter *halter, struct thread *thread,
                                      int signal_number)
{
    /* It fires once and then turns itself off. */
    ioctl(thread->timer, PERF_EVENT_IOC_REFRESH, 1);
    int stop = wait_while_runnable(halter, thread);

    if (is_timer_signal(thread, stop, signal_number))
        return HALT_STOPPED;
    thread_drop_timer(thread);
    return stop ? pass_on(halter, thread, stop) : HALT_ENTANGLED;
}

static enum halt_result halt_by_interrupt(struct halter *halter, const struct thread *thread)
{
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
    int stop = wait_for_stop(thread->tid, now() + PATIENCE);

    halter->interrupts++;
    if (!stop)
        return HALT_ENTANGLED;
    if (stop != (PTRACE_EVENT_STOP << 8 | SIGTRAP))
        return pass_on(halter, thread, stop);
    if (!syscall_restart(thread->tid))
        return HALT_STOPPED;
    return halt_release(thread) ? HALT_MISSED : HALT_ENTANGLED;
}

enum halt_result halt_thread(struct halter *halter, struct thread *thread)
{
    if (!read_status(halter, thread) || !is_runnable(halter))
        return HALT_MISSED;
    int signal_number = halter->own_timer >= 0 ? harmless_signal(halter) : 0;
    bool timed = signal_number && prepare_timer(thread, signal_number);

    if (ptrace(PTRACE_SEIZE, thread->tid, 0, 0) != 0)
        return errno == ESRCH ? HALT_MISSED : HALT_REFUSED;
    return timed ? halt_by_timer(halter, thread, signal_number) : halt_by_interrupt(halter, thread);
}

bool halt_release(const struct thread *thread)
{
    return ptrace(PTRACE_DETACH, thread->tid, 0, 0) == 0;
}
