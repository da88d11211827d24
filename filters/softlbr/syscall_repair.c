#include "filters/softlbr/syscall_repair.h"

#include "common/base/array.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/ptrace_stops.h"
#include "filters/softlbr/remote_memory.h"
#include "filters/softlbr/signal_relay.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#define SIGNAL_CHECK_PERIOD (50 * MILLISECOND)

enum {
    MEMORY_DEVICES = 1, /* The major number of /dev/zero and /dev/urandom. */
    SMALLEST_PAGE = 4096,
    MAX_PIECES = 1024,
};

/* A list of the calls that are not, since any call on a socket with a timeout is. */
bool syscall_is_fragile(uint64_t number)
{
    static const int robust[] = {
#ifdef SYS_poll
        SYS_poll,   SYS_select,          SYS_pause,
#endif
        SYS_futex,  SYS_ppoll,           SYS_pselect6,        SYS_nanosleep,    SYS_wait4,
        SYS_waitid, SYS_clock_nanosleep, SYS_restart_syscall, SYS_rt_sigsuspend};

    for (size_t i = 0; i < COUNT_OF(robust); i++)
        if (number == (uint64_t)robust[i])
            return false;
    return true;
}

static void descriptor_path(char path[static 64], pid_t tid, const struct system_call *call)
{
    snprintf(path, 64, "/proc/%d/fd/%d", tid, (int)call->arguments[0]);
}

/* Such a device fills any buffer, but looks for signals after each page. */
static bool reads_memory_device(pid_t tid, const struct system_call *call)
{
    struct stat status;
    char path[64];

    descriptor_path(path, tid, call);
    return stat(path, &status) == 0 && S_ISCHR(status.st_mode) &&
           major(status.st_rdev) == MEMORY_DEVICES;
}

static bool waits_for_all(pid_t tid, const struct system_call *call, uint64_t flags)
{
    char path[64], protocol[32] = "";

    if ((flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL)
        return false;
    descriptor_path(path, tid, call);
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strstr(protocol, "TCP") || strstr(protocol, "STREAM");
}

/* Whether the call, when left alone, moves all the bytes that it was asked to. */
static bool moves_everything(pid_t tid, const struct system_call *call)
{
    switch (call->number) {
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendfile:
    case SYS_getrandom:
        return true;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
        return call->result >= SMALLEST_PAGE && reads_memory_device(tid, call);
    case SYS_recvfrom:
        return waits_for_all(tid, call, call->arguments[3]);
    case SYS_recvmsg:
        return waits_for_all(tid, call, call->arguments[2]);
    default:
        return false;
    }
}

/* What is left of the first unfinished piece of a list; nothing if there is none. */
static struct iovec next_piece(pid_t tid, uint64_t list, uint64_t count, uint64_t done)
{
    struct iovec pieces[MAX_PIECES];

    if (count > MAX_PIECES || !remote_read(tid, list, pieces, count * sizeof *pieces))
        return (struct iovec){0};
    for (size_t i = 0; i < count; done -= pieces[i++].iov_len)
        if (done < pieces[i].iov_len)
            return (struct iovec){(void *)((uintptr_t)pieces[i].iov_base + done),
                                  pieces[i].iov_len - done};
    return (struct iovec){0};
}

/* The next bytes that the call has not moved. */
static struct iovec rest_of(pid_t tid, const struct system_call *call)
{
    const uint64_t *arguments = call->arguments;
    uint64_t done = (uint64_t)call->result, address = arguments[1], size = arguments[2];
    struct msghdr message;

    switch (call->number) {
    case SYS_readv:
    case SYS_writev:
    case SYS_pwritev2:
        return next_piece(tid, arguments[1], arguments[2], done);
    case SYS_sendmsg:
    case SYS_recvmsg:
        /* Control data that has arrived ends the call, and must not be overwritten. */
        if (!remote_read(tid, arguments[1], &message, sizeof message) ||
            (call->number == SYS_recvmsg && message.msg_controllen))
            return (struct iovec){0};
        return next_piece(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done);
    case SYS_getrandom:
        address = arguments[0];
        size = arguments[1];
        break;
    case SYS_sendfile:
        size = arguments[3];
        break;
    default:
        break;
    }
    return (struct iovec){(void *)(address + done), size > done ? size - done : 0};
}

static bool was_interrupted(const struct system_call *call)
{
    /* close has released its descriptor even when it fails, and rt_sigreturn gives back whatever
     * result it finds on the stack. */
    return (call->result == -EINTR && call->number != SYS_close &&
            call->number != SYS_rt_sigreturn) ||
           (call->result <= -ERESTARTSYS && call->result >= -ERESTART_RESTARTBLOCK);
}

static bool is_partial(pid_t tid, const struct system_call *call)
{
    /* With an offset, pwritev2 writes to a file, which nothing interrupts. */
    if (call->result <= 0 || (call->number == SYS_pwritev2 && (int64_t)call->arguments[3] != -1))
        return false;
    return moves_everything(tid, call) && rest_of(tid, call).iov_len;
}

bool syscall_is_unfinished(pid_t tid, const struct system_call *call)
{
    return call->is_rewound || was_interrupted(call) || is_partial(tid, call);
}

/* Changes the arguments to those for the next bytes. The call's number stays the same, since a
 * seccomp filter may forbid any other. What they point to goes beyond the end of the stack. */
static bool aim_at_rest(pid_t tid, struct system_call *call)
{
    struct iovec rest = rest_of(tid, call);
    uint64_t *arguments = call->arguments, piece_at = call->stack_pointer - RED_ZONE - sizeof rest;
    struct msghdr message = {.msg_iov = (void *)piece_at, .msg_iovlen = 1};

    switch (call->number) {
    case SYS_readv:
    case SYS_writev:
    case SYS_pwritev2:
        arguments[1] = piece_at;
        arguments[2] = 1;
        return remote_write(tid, piece_at, &rest, sizeof rest);
    case SYS_sendmsg:
    case SYS_recvmsg:
        arguments[1] = piece_at - sizeof message;
        return remote_write(tid, piece_at, &rest, sizeof rest) &&
               remote_write(tid, arguments[1], &message, sizeof message);
    case SYS_getrandom:
        arguments[0] = (uintptr_t)rest.iov_base;
        arguments[1] = rest.iov_len;
        return true;
    case SYS_sendfile:
        arguments[3] = rest.iov_len;
        return true;
    default:
        arguments[1] = (uintptr_t)rest.iov_base;
        arguments[2] = rest.iov_len;
        return true;
    }
}

static int run_to_next_stop(pid_t tid)
{
    int stop;

    ptrace(PTRACE_SYSCALL, tid, 0, 0);
    while ((stop = wait_for_stop(tid, now() + SIGNAL_CHECK_PERIOD)) == STOP_NONE)
        if (relay_has_signal())
            ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    return stop;
}

/* Has the thread make the call. Returns its result, or 0 if something else came first. */
static int64_t make_call(pid_t tid, struct system_call call, int *stop)
{
    system_call_repeat(tid, &call);
    *stop = run_to_next_stop(tid);
    if (*stop == STOP_SYSCALL)
        *stop = run_to_next_stop(tid);
    return *stop == STOP_SYSCALL && system_call_read(&call, tid) ? call.result : 0;
}

static int complete(pid_t tid, struct system_call whole)
{
    int stop = STOP_NONE;

    while (!relay_has_signal() && is_partial(tid, &whole)) {
        struct system_call rest = whole;
        int64_t more = aim_at_rest(tid, &rest) ? make_call(tid, rest, &stop) : 0;

        whole.result += MAX(more, 0);
        system_call_return(tid, &whole);
        if (more <= 0)
            break;
    }
    return stop;
}

int syscall_repair(pid_t tid, const struct system_call *call, bool has_seccomp_filter)
{
    struct system_call again;

    if (call->is_rewound)
        return STOP_NONE;
    if (!was_interrupted(call))
        return complete(tid, *call);
    /* The kernel would go on by way of restart_syscall, which a filter may not allow. */
    if (call->result != -EINTR && !(call->result == -ERESTART_RESTARTBLOCK && has_seccomp_filter))
        return STOP_NONE;
    int stop = system_call_restart(tid, call);
    return stop == STOP_SYSCALL && system_call_read(&again, tid)
               ? syscall_repair(tid, &again, has_seccomp_filter)
               : stop;
}
