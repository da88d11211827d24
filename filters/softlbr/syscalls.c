#include "filters/softlbr/syscalls.h"

#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

/* The kernel's own code for "start again, unless a signal handler runs first". */
enum { RESTART_UNLESS_HANDLED = 514 };

bool syscall_restart(pid_t tid)
{
    struct user_regs_struct registers;

    if (ptrace(PTRACE_GETREGS, tid, 0, &registers) != 0 || (long)registers.orig_rax < 0)
        return false;
    /* close has released its descriptor even when it fails. */
    if ((long)registers.rax == -EINTR && registers.orig_rax != SYS_close)
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax),
               -(long)RESTART_UNLESS_HANDLED);
    return true;
}
