/* forbid CALL COMMAND...: runs the command under a seccomp filter that makes one system call fail,
 * as a container does. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned number_of(const char *name)
{
    if (strcmp(name, "ptrace") == 0)
        return SYS_ptrace;
    if (strcmp(name, "perf_event_open") == 0)
        return SYS_perf_event_open;
    if (strcmp(name, "process_vm_readv") == 0)
        return SYS_process_vm_readv;
    errx(2, "unknown call %s", name);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: forbid CALL COMMAND...");
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(argv[1]), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        err(2, "seccomp");
    execvp(argv[2], argv + 2);
    err(127, "%s", argv[2]);
}
