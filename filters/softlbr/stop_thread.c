#include "filters/softlbr/stop_thread.h"

#include "filters/softlbr/procfs.h"
#include "filters/softlbr/ptrace_stops.h"
#include "filters/softlbr/signal_relay.h"
#include "filters/softlbr/syscall_repair.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>

#define SPIN_TIME (70 * MICROSECOND)
#define FRESH_TICK (100 * MICROSECOND)
#define CHECK_PERIOD (300 * MICROSECOND)
#define LONGEST_TIMER_RUN (12 * USER_TIMER_PERIOD)
#define WAIT_FOR_PROCESSOR (100 * MILLISECOND)
#define WAIT_FOR_ENTRY (10 * MILLISECOND)

#define USER_SHARE_WITHOUT_TIMER 0.95

enum {
    /* glibc keeps this signal for itself, and ignores it unless it was the sender. */
    SIGNAL_SETXID = 33,
    SPARE_QUEUED_SIGNALS = 64,
    MAX_LATE_TICKS = 4,
    MAX_FAILED_SPINS = 2,
    WAITS_FOR_INTERRUPT = 100,
};

void stopper_init(struct stopper *stopper)
{
    *stopper = (struct stopper){.own_timer = USER_TIMER_CLOSED};
    if (!user_timer_open(&stopper->own_timer, 0, 0))
        stopper->timer_error = errno;
}

void stopper_deinit(struct stopper *stopper)
{
    user_timer_close(&stopper->own_timer);
    buffer_deinit(&stopper->status);
    buffer_deinit(&stopper->scratch);
}

static bool read_status(struct stopper *stopper, struct traced_thread *thread)
{
    return thread_read(thread, FILE_STATUS, &stopper->status);
}

bool stopper_look_at(struct stopper *stopper, struct traced_thread *thread)
{
    return read_status(stopper, thread) && procfs_field(&stopper->status, "State").data[0] == 'R';
}

static bool has_signal(const struct stopper *stopper, const char *set, int number)
{
    return procfs_hex_field(&stopper->status, set) >> (number - 1) & 1;
}

static bool is_ignored(const struct stopper *stopper, int number)
{
    bool by_default =
        number == SIGURG || number == SIGWINCH || number == SIGCHLD || number == SIGCONT;

    return has_signal(stopper, "SigIgn", number) ||
           (by_default && !has_signal(stopper, "SigCgt", number));
}

/* Without room, the kernel sends SIGIO in place of the timer's signal, and that one kills. */
static bool has_room_for_signal(const struct stopper *stopper)
{
    struct text queued, limit;
    uint64_t used, most;

    return text_split(procfs_field(&stopper->status, "SigQ"), '/', &queued, &limit) &&
           text_to_decimal(queued, &used) && text_to_decimal(limit, &most) &&
           used + SPARE_QUEUED_SIGNALS < most;
}

/* The signal that the timer may send, or 0. */
static int timer_signal(const struct stopper *stopper, struct traced_thread *thread)
{
    thread->blocks_timer_signal |= has_signal(stopper, "SigBlk", SIGNAL_SETXID);
    return thread->process->memory.uses_glibc && has_signal(stopper, "SigCgt", SIGNAL_SETXID) &&
                   !thread->blocks_timer_signal && has_room_for_signal(stopper)
               ? SIGNAL_SETXID
               : 0;
}

static enum stop_result detach(const struct traced_thread *thread, int signal_number)
{
    return ptrace(PTRACE_DETACH, thread->tid, 0, (long)signal_number) == 0 ? THREAD_RELEASED
                                                                           : THREAD_STILL_TRACED;
}

enum stop_result release_thread(const struct traced_thread *thread)
{
    return detach(thread, 0);
}

/* For a stop that the thread would not have had without us. */
static enum stop_result finish_call(struct stopper *stopper, struct traced_thread *thread)
{
    struct system_call call;

    if (!system_call_read(&call, thread->tid) || !syscall_is_unfinished(thread->tid, &call))
        return THREAD_STOPPED;
    thread->was_in_call = true;
    bool is_filtered =
        !read_status(stopper, thread) || procfs_decimal_field(&stopper->status, "Seccomp");
    return detach(thread, signal_of_stop(syscall_repair(thread->tid, &call, is_filtered)));
}

/* For any other. An ignored signal is dropped, since it stops a thread only under ptrace. */
static enum stop_result pass_on(struct stopper *stopper, struct traced_thread *thread, int stop)
{
    int signal_number = signal_of_stop(stop);

    if (stop == STOP_NONE || stop == STOP_GONE)
        return THREAD_STILL_TRACED;
    if (stop == STOP_FORK || stop == STOP_VFORK) {
        detach(thread, 0);
        return THREAD_STILL_TRACED;
    }
    if (!signal_number || !read_status(stopper, thread) || !is_ignored(stopper, signal_number))
        return detach(thread, signal_number);
    enum stop_result result = finish_call(stopper, thread);
    return result == THREAD_STOPPED ? detach(thread, signal_number) : result;
}

static int await_stop(struct stopper *stopper, const struct traced_thread *thread, int64_t patience)
{
    int stop = STOP_NONE;

    if (stopper->failed_spins < MAX_FAILED_SPINS) {
        stop = spin_for_stop(thread->tid, now() + SPIN_TIME);
        stopper->failed_spins = stop == STOP_NONE ? stopper->failed_spins + 1 : 0;
    }
    return stop == STOP_NONE ? wait_for_stop(thread->tid, now() + patience) : stop;
}

/* Leaving before an interrupted thread stops would leave its system call unrepaired. */
static int await_interrupt(struct stopper *stopper, const struct traced_thread *thread)
{
    int stop = await_stop(stopper, thread, WAIT_FOR_PROCESSOR);

    for (int left = WAITS_FOR_INTERRUPT; stop == STOP_NONE && left > 0;
         left -= relay_has_signal() ? 10 : 1)
        stop = wait_for_stop(thread->tid, now() + WAIT_FOR_PROCESSOR);
    return stop;
}

static enum stop_result interrupt(struct stopper *stopper, struct traced_thread *thread)
{
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
    int stop = await_interrupt(stopper, thread);

    /* It has just entered a call, which the interrupt will cut short. */
    if (stop == STOP_SYSCALL) {
        ptrace(PTRACE_SYSCALL, thread->tid, 0, 0);
        stop = await_interrupt(stopper, thread);
    }
    return stop == STOP_INTERRUPT || stop == STOP_SYSCALL ? finish_call(stopper, thread)
                                                          : pass_on(stopper, thread, stop);
}

static bool has_unknown_sibling(struct stopper *stopper, struct traced_thread *thread)
{
    return read_status(stopper, thread) &&
           procfs_decimal_field(&stopper->status, "Threads") > thread->process->thread_count;
}

static enum stop_result seize(struct stopper *stopper, struct traced_thread *thread)
{
    bool drops_sigchld = is_ignored(stopper, SIGCHLD);
    /* With the last two, a child made from now on cannot run, or end, until we have left. */
    long options =
        PTRACE_O_TRACESYSGOOD | (drops_sigchld ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);

    if (ptrace(PTRACE_SEIZE, thread->tid, 0, options) != 0)
        return errno == ESRCH ? THREAD_RELEASED : THREAD_REFUSED;
    /* On a busy machine, much can have happened since the poll. */
    if (!drops_sigchld || !thread_has_children(thread, &stopper->scratch))
        return THREAD_STOPPED;
    return stopper->is_wary || has_unknown_sibling(stopper, thread) ? THREAD_STILL_TRACED
                                                                    : THREAD_STOPPED;
}

/* Whether the timer is still worth waiting for: the thread wants to run, but not in the kernel. */
static bool may_yet_fire(struct stopper *stopper, struct traced_thread *thread, int64_t start)
{
    return now() - start < WAIT_FOR_PROCESSOR &&
           user_timer_elapsed(&thread->timer) < LONGEST_TIMER_RUN &&
           stopper_look_at(stopper, thread);
}

/* Until when. A thread that shares our processor runs only while we sleep. */
static int64_t spin_for_tick(const struct traced_thread *thread)
{
    return thread->processor == sched_getcpu() ? 0 : now() + USER_TIMER_PERIOD + SPIN_TIME;
}

static int64_t next_check(int64_t start)
{
    return now() + CHECK_PERIOD + (now() - start) / 2;
}

static bool is_timer_stop(const struct stopper *stopper, const struct traced_thread *thread,
                          int stop)
{
    siginfo_t info;

    if (!signal_of_stop(stop) || ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info) != 0)
        return false;
    /* The room for signals has gone since we looked. */
    if (stop == SIGIO)
        return info.si_code == SI_KERNEL && !has_signal(stopper, "SigCgt", SIGIO);
    return stop == SIGNAL_SETXID && info.si_code == POLL_HUP && info.si_fd == thread->timer.fd;
}

/* Turns the timer off, and returns whether it has fired at the last moment. */
static bool signal_is_on_its_way(struct stopper *stopper, struct traced_thread *thread)
{
    user_timer_disarm(&thread->timer);
    return read_status(stopper, thread) && has_signal(stopper, "SigPnd", SIGNAL_SETXID);
}

static enum stop_result stop_by_signal(struct stopper *stopper, struct traced_thread *thread)
{
    enum stop_result result = seize(stopper, thread);
    int64_t start = now();

    if (result != THREAD_STOPPED)
        return result;
    user_timer_arm(&thread->timer);
    int stop = spin_for_stop(thread->tid, spin_for_tick(thread));
    while (stop == STOP_NONE && (stop = wait_for_stop(thread->tid, next_check(start))) == STOP_NONE)
        if (!may_yet_fire(stopper, thread, start))
            break;
    if (stop == STOP_NONE)
        stop = wait_for_stop(
            thread->tid, signal_is_on_its_way(stopper, thread) ? now() + WAIT_FOR_PROCESSOR : 0);
    stopper->timed = user_timer_elapsed(&thread->timer);
    if (is_timer_stop(stopper, thread, stop))
        return finish_call(stopper, thread);
    user_timer_close(&thread->timer);
    return pass_on(stopper, thread, stop);
}

/* Returns whether the thread was in user mode a moment ago. On a busy machine we may never hear of
 * that in time, so after a few tries it is enough that the thread is not asleep. */
static bool await_tick(struct stopper *stopper, struct traced_thread *thread)
{
    int64_t start = now();

    user_timer_arm(&thread->timer);
    int64_t fired = user_timer_spin(&thread->timer, spin_for_tick(thread));
    while (!fired && !(fired = user_timer_wait(&thread->timer, next_check(start))))
        if (!may_yet_fire(stopper, thread, start))
            break;
    if (fired && now() - fired < FRESH_TICK) {
        thread->late_ticks = 0;
        return true;
    }
    stopper->timed = user_timer_elapsed(&thread->timer);
    if (!fired)
        user_timer_close(&thread->timer);
    return fired && ++thread->late_ticks > MAX_LATE_TICKS && stopper_look_at(stopper, thread);
}

static enum stop_result stop_by_interrupt(struct stopper *stopper, struct traced_thread *thread,
                                          bool has_timer)
{
    if (has_timer && !await_tick(stopper, thread))
        return THREAD_RELEASED;
    enum stop_result result = seize(stopper, thread);
    if (result == THREAD_STOPPED)
        result = interrupt(stopper, thread);
    if (result != THREAD_STOPPED)
        return result;
    if (has_timer)
        stopper->timed = user_timer_elapsed(&thread->timer);
    /* Otherwise the code after a long system call would be credited with the call's time. */
    return !has_timer && was_in_system_call(thread->tid) ? release_thread(thread) : result;
}

enum stop_result stop_thread(struct stopper *stopper, struct traced_thread *thread)
{
    int signal_number = timer_signal(stopper, thread);

    stopper->timed = 0;
    stopper->failed_spins = thread->processor == sched_getcpu() ? MAX_FAILED_SPINS : 0;
    /* While a parent is traced, the kernel keeps a SIGCHLD that it would have dropped. While it is
     * also stopped, the kernel wakes another thread for that, whose call we cannot repair. */
    stopper->is_wary = thread_may_have_fragile_sibling(thread) && is_ignored(stopper, SIGCHLD);
    if (stopper->is_wary && thread_may_be_forking(thread))
        return thread->is_parent ? THREAD_SPARED : THREAD_RELEASED;
    bool needs_timer =
        signal_number || thread->was_in_call || thread->user_share < USER_SHARE_WITHOUT_TIMER;
    bool has_timer = needs_timer && !stopper->timer_error &&
                     user_timer_open(&thread->timer, thread->tid, signal_number);
    enum stop_result result = has_timer && signal_number
                                  ? stop_by_signal(stopper, thread)
                                  : stop_by_interrupt(stopper, thread, has_timer);
    /* The options do not cover a fork that had already begun. */
    if (result == THREAD_STOPPED && stopper->is_wary &&
        thread_has_children(thread, &stopper->scratch))
        return release_thread(thread);
    return result;
}

/* Not those that change what the thread is, or that may behave differently under ptrace. */
static bool can_follow(uint64_t number)
{
    static const int others[] = {
#ifdef SYS_fork
        SYS_fork,         SYS_vfork,  SYS_arch_prctl,
#endif
        SYS_clone,        SYS_clone3, SYS_execve,     SYS_execveat, SYS_exit,
        SYS_exit_group,   SYS_ptrace, SYS_prctl,      SYS_seccomp,  SYS_kill,
        SYS_rt_sigreturn, SYS_tgkill, SYS_unshare,    SYS_setns};

    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (number == (uint64_t)others[i])
            return false;
    return true;
}

/* Detaching at a call's entry would make the kernel cut that call short. So we never leave a thread
 * that is there, or that may yet stop there. */
enum stop_result stop_after_system_call(struct stopper *stopper, struct traced_thread *thread,
                                        int64_t patience)
{
    struct system_call call;

    if (ptrace(PTRACE_SYSCALL, thread->tid, 0, 0) != 0)
        return THREAD_STILL_TRACED;
    int stop = await_stop(stopper, thread, WAIT_FOR_ENTRY);
    if (stop == STOP_NONE) {
        enum stop_result result = interrupt(stopper, thread);

        return result == THREAD_STOPPED ? release_thread(thread) : result;
    }
    if (stop != STOP_SYSCALL)
        return pass_on(stopper, thread, stop);
    if (!system_call_read(&call, thread->tid) || !can_follow(call.number)) {
        ptrace(PTRACE_CONT, thread->tid, 0, 0);
        return THREAD_STILL_TRACED;
    }
    ptrace(PTRACE_SYSCALL, thread->tid, 0, 0);
    stop = await_stop(stopper, thread, patience);
    return stop == STOP_SYSCALL ? finish_call(stopper, thread) : pass_on(stopper, thread, stop);
}
