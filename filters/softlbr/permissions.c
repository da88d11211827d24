#include "filters/softlbr/permissions.h"

#include "filters/softlbr/procfs.h"
#include "filters/softlbr/ptrace_stops.h"
#include "filters/softlbr/remote_memory.h"

#include <errno.h>
#include <linux/capability.h>
#include <unistd.h>

struct tracing_trial {
    pid_t pid;
    int error;
};

static uint64_t status_number(pid_t pid, const char *name,
                              uint64_t (*parse)(const struct buffer *, const char *))
{
    struct buffer status = {0};

    procfs_read(&status, "%d/status", pid);
    uint64_t number = parse(&status, name);
    buffer_deinit(&status);
    return number;
}

static bool has_capability(int capability)
{
    return status_number(getpid(), "CapEff", procfs_hex_field) >> capability & 1;
}

static bool is_filtered(void)
{
    return status_number(getpid(), "Seccomp", procfs_decimal_field) != 0;
}

char *explain_ptrace_error(pid_t pid, int error)
{
    uint64_t tracer = status_number(pid, "TracerPid", procfs_decimal_field);
    long scope = procfs_setting("kernel/yama/ptrace_scope");
    bool privileged = has_capability(CAP_SYS_PTRACE);

    if (tracer)
        return xasprintf("process %d is tracing it already; detach that debugger", (int)tracer);
    if (!privileged && status_number(pid, "Uid", procfs_decimal_field) != getuid())
        return xstrdup("it belongs to another user; run softlbr as that user, or as root");
    if (scope >= 3 || (!privileged && scope == 2) ||
        (!privileged && scope == 1 &&
         status_number(pid, "PPid", procfs_decimal_field) != (uint64_t)getpid()))
        return xasprintf("kernel.yama.ptrace_scope is %ld; lower it%s", scope,
                         scope >= 3 ? ", which takes a reboot" : ", or grant CAP_SYS_PTRACE");
    if (is_filtered())
        return xasprintf("ptrace or process_vm_readv: %s; allow both in the seccomp filter (for "
                         "Docker, --cap-add SYS_PTRACE)",
                         strerror(error));
    return xasprintf("ptrace: %s; a process that is set-user-ID or not dumpable needs "
                     "CAP_SYS_PTRACE, and a security module may forbid it",
                     strerror(error));
}

char *explain_timer_error(int error)
{
    long paranoia = procfs_setting("kernel/perf_event_paranoid");

    if (error == EACCES && paranoia > 2)
        return xasprintf("kernel.perf_event_paranoid is %ld, and timers need 2 or less", paranoia);
    return xasprintf("perf_event_open: %s%s", strerror(error),
                     is_filtered() ? " (allow it in the seccomp filter)" : "");
}

/* The end of this thread detaches it again. */
static void try_tracing(void *argument)
{
    struct tracing_trial *trial = argument;
    char byte;

    if (ptrace(PTRACE_SEIZE, trial->pid, 0, 0) != 0 ||
        (!remote_read(trial->pid, 0, &byte, 1) && errno != EFAULT))
        trial->error = errno;
}

char *check_tracing(pid_t pid)
{
    struct tracing_trial trial = {.pid = pid};

    run_as_tracer(try_tracing, &trial);
    return trial.error ? explain_ptrace_error(pid, trial.error) : NULL;
}

const char *check_procfs(void)
{
    struct buffer status = {0};
    uint64_t id;
    int namespaces = 0;

    /* This line has our id in each namespace, from that of /proc down to our own. */
    procfs_read(&status, "self/status");
    for (struct text ids = procfs_field(&status, "NSpid"); procfs_take_number(&ids, &id);)
        namespaces++;
    bool is_ours = status.size && namespaces <= 1;
    buffer_deinit(&status);
    if (is_ours)
        return NULL;
    return access("/proc/version", F_OK) != 0
               ? "/proc is not mounted"
               : "/proc belongs to another PID namespace; mount one for this namespace, as "
                 "unshare --mount-proc does";
}
