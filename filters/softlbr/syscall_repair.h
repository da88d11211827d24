/* Repairs a system call that a ptrace stop has cut short. The thread must be stopped. */
#ifndef FILTERS_SOFTLBR_SYSCALL_REPAIR_H
#define FILTERS_SOFTLBR_SYSCALL_REPAIR_H

#include "filters/softlbr/arch.h"

/* Whether a wake-up for nothing may make the call fail or return early. */
bool syscall_is_fragile(uint64_t number);

/* Whether the call that the thread is returning from has yet to do all that it would have. */
bool syscall_is_unfinished(pid_t tid, const struct system_call *call);

/* Has such a call start again, or has the thread move the rest of its bytes and return the sum.
 * That takes as long as the call would have, unless one of us gets a signal. Returns the stop that
 * the thread is left in (see ptrace_stops.h), or STOP_NONE if that is still the same one. */
int syscall_repair(pid_t tid, const struct system_call *call, bool has_seccomp_filter);

#endif
