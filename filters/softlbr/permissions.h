/* What the system's settings forbid, in words that name the setting. The caller frees the texts. */
#ifndef FILTERS_SOFTLBR_PERMISSIONS_H
#define FILTERS_SOFTLBR_PERMISSIONS_H

#include <sys/types.h>

/* Why ptrace refused this process with this errno. */
char *explain_ptrace_error(pid_t pid, int error);

/* Why perf_event_open failed with this errno. */
char *explain_timer_error(int error);

/* Why the process cannot be recorded, or NULL. */
char *check_tracing(pid_t pid);

/* What is wrong with /proc, or NULL. This text is not to be freed. */
const char *check_procfs(void);

#endif
