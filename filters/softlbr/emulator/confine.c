#include "filters/softlbr/emulator/confine.h"

#include "common/base/array.h"
#include "filters/softlbr/arch.h"
#include "filters/softlbr/procfs.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), 0, (count))
#define SKIP_IF(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), (count), 0)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define DENY BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define ALLOW_CALL(name) SKIP_UNLESS(SYS_##name, 1), ALLOW
#define ALLOW_CALL_ON(name, first)                                                                 \
    SKIP_UNLESS(SYS_##name, 4), LOAD(args[0]), SKIP_UNLESS((first), 1), ALLOW, DENY

static void drop_privileges(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    /* A user namespace may have no such user. Without capabilities, root is no more than one. */
    if (geteuid() == 0) {
        setgroups(0, NULL);
        if (setresgid(NOBODY, NOBODY, NOBODY) == 0 && setresuid(NOBODY, NOBODY, NOBODY) != 0 &&
            errno != EPERM && errno != EINVAL)
            fail_errno("cannot give up root");
    }
    /* Others who run as that user must not get at the program's memory through us. */
    if (syscall(SYS_capset, &header, none) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        fail_errno("cannot give up privileges");
}

static void filter_system_calls(int socket)
{
    struct sock_filter filter[] = {
        LOAD(arch),
        SKIP_IF(ARCH_AUDIT_NUMBER, 1),
        DENY,
        LOAD(nr),
        ALLOW_CALL(pread64),
        ALLOW_CALL(recvmsg),
        ALLOW_CALL(close),
        ALLOW_CALL(clock_gettime),
        ALLOW_CALL(brk),
        ALLOW_CALL(mmap),
        ALLOW_CALL(mremap),
        ALLOW_CALL(munmap),
        ALLOW_CALL(rt_sigreturn),
        ALLOW_CALL(exit_group),
        ALLOW_CALL_ON(write, (uint32_t)socket),
        ALLOW_CALL_ON(sched_setaffinity, 0),
        DENY,
    };

    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(filter), filter}))
        fail_errno("cannot confine the emulator with a seccomp filter");
}

static void close_unless_needed(int fd, void *socket)
{
    if (fd != STDERR_FILENO && fd != *(int *)socket)
        close(fd);
}

void confine_process(int socket)
{
    procfs_each_number(close_unless_needed, &socket, "self/fd");
    drop_privileges();
    filter_system_calls(socket);
    close(STDERR_FILENO);
}
