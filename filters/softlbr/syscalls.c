#include "filters/softlbr/syscalls.h"

#include "common/base/array.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/remote.h"
#include "filters/softlbr/stops.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/user.h>
#include <sys/xattr.h>

#define SIGNAL_CHECK_PERIOD (50 * MILLISECOND)

enum {
    RESTART_UNLESS_HANDLED = 514, /* The kernel's ERESTARTNOHAND. */
    SYSCALL_LENGTH = 2,
    RED_ZONE = 128,
    MEMORY_DEVICES = 1, /* The major number of /dev/zero and /dev/urandom. */
};

typedef struct user_regs_struct registers;

bool syscall_is_fragile(uint64_t number)
{
    static const int fragile[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, SYS_io_uring_enter, SYS_recvfrom,        SYS_recvmsg,
        SYS_write,      SYS_writev,       SYS_sendto,         SYS_sendmsg,         SYS_sendfile};

    for (size_t i = 0; i < COUNT_OF(fragile); i++)
        if (number == (uint64_t)fragile[i])
            return true;
    return false;
}

static bool read_call(pid_t tid, registers *call)
{
    return ptrace(PTRACE_GETREGS, tid, 0, call) == 0 && (long)call->orig_rax >= 0;
}

bool syscall_restart(pid_t tid)
{
    registers call;

    if (!read_call(tid, &call))
        return false;
    /* close has released its descriptor even when it fails. */
    if ((long)call.rax == -EINTR && call.orig_rax != SYS_close)
        ptrace(PTRACE_POKEUSER, tid, offsetof(registers, rax), -(long)RESTART_UNLESS_HANDLED);
    return true;
}

/* Whether a read from the descriptor fills its buffer when left alone. */
static bool fills_buffers(pid_t tid, const registers *call)
{
    char path[64], protocol[32] = "";
    struct stat status;

    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, (int)call->rdi);
    if (call->orig_rax == SYS_read)
        return stat(path, &status) == 0 && S_ISCHR(status.st_mode) &&
               major(status.st_rdev) == MEMORY_DEVICES;
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return (call->r10 & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           (strstr(protocol, "TCP") || strstr(protocol, "STREAM"));
}

static bool skip_bytes(unsigned long long *address, unsigned long long *size, uint64_t done)
{
    *address += done;
    *size -= done;
    return (int64_t)*size > 0;
}

/* Points the message at what is left of its first unfinished piece, through a new iovec. */
static bool skip_pieces(pid_t tid, struct msghdr *message, uint64_t done, uint64_t scratch)
{
    struct iovec piece;

    for (size_t i = 0; i < message->msg_iovlen; i++, done -= piece.iov_len) {
        if (!remote_read(tid, (uintptr_t)message->msg_iov + i * sizeof piece, &piece, sizeof piece))
            return false;
        if (done < piece.iov_len) {
            piece = (struct iovec){(char *)piece.iov_base + done, piece.iov_len - done};
            *message = (struct msghdr){.msg_iov = (void *)scratch, .msg_iovlen = 1};
            return remote_write(tid, scratch, &piece, sizeof piece);
        }
    }
    return false;
}

/* Changes the arguments to those for more of the transfer; false if there is no more. The call's
 * number stays the same, since a seccomp filter may forbid any other. */
static bool aim_at_rest(pid_t tid, registers *call, uint64_t done)
{
    uint64_t piece_at = call->rsp - RED_ZONE - sizeof(struct iovec);
    struct msghdr message = {.msg_iov = (void *)call->rsi, .msg_iovlen = call->rdx};
    unsigned long long unused = 0;

    switch (call->orig_rax) {
    case SYS_write:
    case SYS_sendto:
        return skip_bytes(&call->rsi, &call->rdx, done);
    case SYS_read:
    case SYS_recvfrom:
        return skip_bytes(&call->rsi, &call->rdx, done) && fills_buffers(tid, call);
    case SYS_getrandom:
        return skip_bytes(&call->rdi, &call->rsi, done);
    case SYS_sendfile:
        return skip_bytes(&unused, &call->r10, done);
    case SYS_writev:
        call->rsi = piece_at;
        call->rdx = 1;
        return skip_pieces(tid, &message, done, piece_at);
    case SYS_sendmsg:
        if (!remote_read(tid, call->rsi, &message, sizeof message))
            return false;
        call->rsi = piece_at - sizeof message;
        return skip_pieces(tid, &message, done, piece_at) &&
               remote_write(tid, call->rsi, &message, sizeof message);
    default:
        return false;
    }
}

static bool have_signal_of_our_own(void)
{
    sigset_t pending;

    sigpending(&pending);
    sigdelset(&pending, SIGCHLD);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&pending, number) == 1)
            return true;
    return false;
}

static int run_to_next_stop(pid_t tid)
{
    int stop;

    ptrace(PTRACE_SYSCALL, tid, 0, 0);
    while ((stop = wait_for_stop(tid, now() + SIGNAL_CHECK_PERIOD)) == STOP_NONE)
        if (have_signal_of_our_own())
            ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    return stop;
}

/* Has the thread make the call again. Returns its result, or 0 if something else came first. */
static long repeat_call(pid_t tid, registers call, int *stop)
{
    call.rax = call.orig_rax;
    call.rip -= SYSCALL_LENGTH;
    ptrace(PTRACE_SETOPTIONS, tid, 0, PTRACE_O_TRACESYSGOOD);
    ptrace(PTRACE_SETREGS, tid, 0, &call);
    *stop = run_to_next_stop(tid);
    if (*stop == STOP_SYSCALL)
        *stop = run_to_next_stop(tid);
    return *stop == STOP_SYSCALL && read_call(tid, &call) ? (long)call.rax : 0;
}

int syscall_complete(pid_t tid)
{
    int stop = STOP_NONE;
    registers original;

    /* If the kernel has just wound the thread back to make the call again, rax is the call's number
     * and no count. It is then no longer at the return address, which the call left in rcx. */
    if (!read_call(tid, &original) || (long)original.rax <= 0 || original.rip != original.rcx)
        return STOP_NONE;
    for (registers rest = original;
         !have_signal_of_our_own() && aim_at_rest(tid, &rest, original.rax); rest = original) {
        long more = repeat_call(tid, rest, &stop);

        original.rax += (unsigned long)MAX(more, 0);
        ptrace(PTRACE_SETREGS, tid, 0, &original);
        if (more <= 0)
            break;
    }
    return stop;
}
