#include "filters/softlbr/emulator/machine_setup.h"

#include "common/base/array.h"
#include "common/base/diag.h"

#include <sys/mman.h>

void *map_machine(size_t size, size_t executable_from, size_t executable_to)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        fail_errno("cannot allocate memory for translated code");
    /* Each burst starts with a cold TLB. */
    madvise(memory, size, MADV_HUGEPAGE);
    /* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): it translates as it runs. */
    if (mprotect(memory + executable_from, executable_to - executable_from,
                 PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        fail_errno("cannot make memory executable (see SELinux's execmem permission and "
                   "systemd's MemoryDenyWriteExecute)");
    return memory;
}

void catch_faults(void (*handler)(int, siginfo_t *, void *))
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    static char stack[1 << 18]; /* A signal's frame holds the vectors, which can be long. */
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    if (sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) != 0)
        fail_errno("cannot set a signal stack");
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &action, NULL);
}
