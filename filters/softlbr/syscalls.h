/* Repairs a system call that a ptrace stop has cut short. */
#ifndef SOFTLBR_SYSCALLS_H
#define SOFTLBR_SYSCALLS_H

#include <stdbool.h>
#include <sys/types.h>

/* Makes a call that failed with EINTR start again. Returns whether the thread is in a call. */
bool syscall_restart(pid_t tid);

#endif
