/* Repairs a system call that a ptrace stop has cut short. The thread must be stopped. */
#ifndef FILTERS_SOFTLBR_SYSCALLS_H
#define FILTERS_SOFTLBR_SYSCALLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether a wake-up for nothing makes the call fail or return early. Most start again unseen. */
bool syscall_is_fragile(uint64_t number);

/* Makes a call that failed with EINTR start again. Returns whether the thread is in a call. */
bool syscall_restart(pid_t tid);

/* If the call has moved only some of its bytes, has the thread move the rest and return the sum.
 * That takes as long as the call would have, unless one of us gets a signal. Returns the stop that
 * the thread is left in (see stops.h), or STOP_NONE if that is still the same one. */
int syscall_complete(pid_t tid);

#endif
