/* try-emulator instructions SEED COUNT: runs random instructions in softlbr's emulator, and fails
 * if one of them acts outside its copy. try-emulator confinement FILE: confines itself as the
 * emulator does, and fails if it can still remove or write the file, start a process, or do the
 * like. */
#include "tests/tools/try-emulator.h"
#include "common/base/array.h"
#include "filters/softlbr/emulator/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The status tells which of them worked. */
static _Noreturn void try_confinement(const char *path)
{
    int ends[2], file = open(path, O_WRONLY);
    pid_t own = getpid();

    if (file < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        fail_errno("%s", path);
    confine_process(ends[0]);
    const long calls[][4] = {
        {SYS_write, file, (long)"x", 1},
        {SYS_openat, AT_FDCWD, (long)path, O_RDONLY},
        {SYS_unlinkat, AT_FDCWD, (long)path},
        {SYS_socket, AF_UNIX, SOCK_STREAM},
        {SYS_kill, own, 0},
        {SYS_clone, SIGCHLD},
        {SYS_execve, (long)path},
        {SYS_ptrace, -1, own},
        {SYS_process_vm_writev, own},
        {SYS_pwrite64, file, (long)"x", 1},
        {SYS_sched_setaffinity, own},
        {SYS_setuid, 0},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (syscall(calls[i][0], calls[i][1], calls[i][2], calls[i][3], 0, 0, 0) != -1 ||
            errno != EPERM)
            _exit(10 + (int)i);
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "confinement") == 0)
        try_confinement(argv[2]);
    if (argc != 4)
        return EXIT_USAGE;
    srand48(strtol(argv[2], NULL, 10));
    try_instructions(strtol(argv[3], NULL, 10));
}
