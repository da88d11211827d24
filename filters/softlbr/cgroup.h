/* The processes of a control group. It is looked up by its path each time, since a service manager
 * removes it and makes it again when it restarts a service. */
#ifndef FILTERS_SOFTLBR_CGROUP_H
#define FILTERS_SOFTLBR_CGROUP_H

#include "filters/softlbr/threads.h"

/* The directory that the user means: as given, or under /sys/fs/cgroup as /proc/PID/cgroup spells
 * it. Fails unless it is a group, or can become one. The caller frees it. */
char *cgroup_resolve(const char *name);

/* Follows the processes of the group and of those below it. */
void cgroup_add_processes(const char *directory, struct thread_set *threads);

#endif
