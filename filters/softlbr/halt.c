#include "filters/softlbr/halt.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"
#include "filters/softlbr/stops.h"
#include "filters/softlbr/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TIMER_PERIOD (30 * MICROSECOND)
#define LONGEST_USER_WAIT (500 * MICROSECOND)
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

static bool read_status(struct halter *halter, struct thread *thread)
{
    return thread_read(thread, FILE_STATUS, &halter->status);
}

static bool is_runnable(const struct halter *halter)
{
    return procfs_field(&halter->status, "State").data[0] == 'R';
}

static bool prepare_timer(struct thread *thread, int signal_number)
{
    int *timer = &thread->files[FILE_TIMER];

    if (*timer < 0) {
        struct f_owner_ex owner = {F_OWNER_TID, thread->tid};

        *timer = open_timer(thread->tid);
        thread->timer_total = 0;
        if (*timer < 0)
            return false;
        if (fcntl(*timer, F_SETOWN_EX, &owner) != 0 || fcntl(*timer, F_SETFL, O_ASYNC) != 0) {
            procfs_close(timer);
            return false;
        }
    }
    return fcntl(*timer, F_SETSIG, signal_number) == 0;
}

/* Waits for as long as the thread still wants to run. */
static int wait_while_runnable(struct halter *halter, struct thread *thread)
{
    int64_t deadline = now() + PATIENCE;

    for (int64_t period = CHECK_PERIOD;; period += period / 2) {
        int stop = wait_for_stop(thread->tid, now() + period);

        if (stop != STOP_NONE || now() > deadline || !read_status(halter, thread) ||
            !is_runnable(halter))
            return stop;
    }
}

static bool is_timer_signal(const struct thread *thread, int stop, int signal_number)
{
    siginfo_t info;

    return stop == signal_number && ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info) == 0 &&
           info.si_code == POLL_HUP && info.si_fd == thread->files[FILE_TIMER];
}

static enum halt_result let_go(const struct thread *thread, int signal_number)
{
    return ptrace(PTRACE_DETACH, thread->tid, 0, (long)signal_number) == 0 ? HALT_MISSED
                                                                           : HALT_ENTANGLED;
}

/* For a stop that the thread would not have had without us. */
static enum halt_result settle(const struct thread *thread)
{
    if (!syscall_restart(thread->tid))
        return HALT_STOPPED;
    return let_go(thread, signal_of_stop(syscall_complete(thread->tid)));
}

/* For any other. An ignored signal is dropped, since it stops a thread only under ptrace. */
static enum halt_result pass_on(struct halter *halter, struct thread *thread, int stop)
{
    int signal_number = signal_of_stop(stop);

    if (stop == STOP_NONE || stop == STOP_GONE)
        return HALT_ENTANGLED;
    if (stop == STOP_FORK || stop == STOP_VFORK) {
        let_go(thread, 0);
        return HALT_ENTANGLED;
    }
    if (!signal_number || !read_status(halter, thread) || !is_ignored(halter, signal_number))
        return let_go(thread, signal_number);
    enum halt_result result = settle(thread);
    return result == HALT_STOPPED ? let_go(thread, signal_number) : result;
}

/* The timer may have fired at the last moment. */
static int cancel_timer(struct halter *halter, struct thread *thread, int signal_number)
{
    ioctl(thread->files[FILE_TIMER], PERF_EVENT_IOC_DISABLE, 0);
    bool on_its_way = read_status(halter, thread) && has_signal(halter, "SigPnd", signal_number);

    return wait_for_stop(thread->tid, on_its_way ? now() + PATIENCE : 0);
}

/* Whether the timer has had to skip many ticks because they fell in the kernel. */
static bool was_in_kernel(struct thread *thread)
{
    uint64_t before = thread->timer_total;

    return read(thread->files[FILE_TIMER], &thread->timer_total, sizeof thread->timer_total) > 0 &&
           thread->timer_total - before > LONGEST_USER_WAIT;
}

static enum halt_result halt_by_timer(struct halter *halter, struct thread *thread,
                                      int signal_number)
{
    /* It fires once and then turns itself off. */
    ioctl(thread->files[FILE_TIMER], PERF_EVENT_IOC_REFRESH, 1);
    int stop = wait_while_runnable(halter, thread);

    if (stop == STOP_NONE)
        stop = cancel_timer(halter, thread, signal_number);
    if (!is_timer_signal(thread, stop, signal_number)) {
        procfs_close(&thread->files[FILE_TIMER]);
        return pass_on(halter, thread, stop);
    }
    enum halt_result result = settle(thread);
    /* Otherwise the code after a long system call would be credited with the call's time. */
    return was_in_kernel(thread) && result == HALT_STOPPED ? let_go(thread, 0) : result;
}

static enum halt_result halt_by_interrupt(struct halter *halter, struct thread *thread)
{
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
    /* Leaving before it stops would leave its system call unrepaired. */
    int stop = wait_for_stop(thread->tid, now() + 100 * PATIENCE);

    halter->interrupts++;
    return stop == STOP_INTERRUPT ? settle(thread) : pass_on(halter, thread, stop);
}

/* While a parent is traced, the kernel keeps a SIGCHLD that it would have dropped. While it is also
 * stopped, the kernel wakes another thread for that signal, and that one's call we cannot repair.
 */
static bool children_are_a_risk(const struct halter *halter, const struct thread *thread)
{
    return thread_may_have_light_sleeper(thread) && is_ignored(halter, SIGCHLD);
}

enum halt_result halt_thread(struct halter *halter, struct thread *thread)
{
    if (!read_status(halter, thread) || !is_runnable(halter))
        return HALT_MISSED;
    bool wary = children_are_a_risk(halter, thread);
    if (wary && thread_may_be_forking(thread)) {
        halter->spared += thread->is_parent;
        return HALT_MISSED;
    }
    int signal_number = halter->own_timer >= 0 ? harmless_signal(halter) : 0;
    bool timed = signal_number && prepare_timer(thread, signal_number);

    /* With these options, a child made from now on cannot run, or end, until we have left. */
    if (ptrace(PTRACE_SEIZE, thread->tid, 0,
               wary ? (long)(PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK) : 0) != 0)
        return errno == ESRCH ? HALT_MISSED : HALT_REFUSED;
    if (wary && thread_has_children(thread, &halter->status))
        return HALT_ENTANGLED;
    enum halt_result result =
        timed ? halt_by_timer(halter, thread, signal_number) : halt_by_interrupt(halter, thread);
    /* They do not cover a fork that had already begun. */
    if (result == HALT_STOPPED && wary && thread_has_children(thread, &halter->status))
        return let_go(thread, 0);
    return result;
}

bool halt_release(const struct thread *thread)
{
    return let_go(thread, 0) != HALT_ENTANGLED;
}
