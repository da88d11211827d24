#include "filters/softlbr/machine.h"

#include "common/base/array.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#define CHECK_OFFSET(field, offset) _Static_assert(offsetof(struct machine, field) == (offset), "")

CHECK_OFFSET(registers, AT_REGISTERS);
CHECK_OFFSET(flags, AT_FLAGS);
CHECK_OFFSET(value, AT_VALUE);
CHECK_OFFSET(next, AT_NEXT);
CHECK_OFFSET(pause, AT_PAUSE);
CHECK_OFFSET(address, AT_ADDRESS);
CHECK_OFFSET(last_byte, AT_LAST_BYTE);
CHECK_OFFSET(trace, AT_TRACE);
CHECK_OFFSET(trace_limit, AT_TRACE_LIMIT);
CHECK_OFFSET(space, AT_SPACE);
CHECK_OFFSET(pages, AT_PAGES);
CHECK_OFFSET(host_stack, AT_HOST_STACK);
CHECK_OFFSET(own_stack, AT_OWN_STACK);
CHECK_OFFSET(host_mxcsr, AT_HOST_MXCSR);
CHECK_OFFSET(vectors, AT_VECTORS);
CHECK_OFFSET(readable, AT_READABLE);
CHECK_OFFSET(writable, AT_WRITABLE);
CHECK_OFFSET(lookup, AT_LOOKUP);
CHECK_OFFSET(code, MACHINE_SIZE);

enum {
    PAGES_OFFSET = MACHINE_SIZE + CODE_CAPACITY,
    MAPPING_SIZE = PAGES_OFFSET + PAGE_SLOTS * PAGE_BYTES,
};

/* Global because the signal handler reads it. */
static const struct machine *the_machine;

/* The program is about to get this signal itself, so its future is unknown from here on. */
static void end_at_fault(int number, siginfo_t *info, void *context)
{
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

    if (the_machine && info->si_code > 0 &&
        (uintptr_t)*pc - (uintptr_t)the_machine->code < CODE_CAPACITY) {
        *pc = (greg_t)machine_routine(the_machine, runtime_abort);
        return;
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_faults(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    struct sigaction action = {.sa_sigaction = end_at_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &action, NULL);
}

struct machine *machine_create(void)
{
    struct machine *machine =
        mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (machine == MAP_FAILED)
        fail_errno("cannot allocate memory for translated code");
    /* Each burst starts with a cold TLB. */
    madvise(machine, MAPPING_SIZE, MADV_HUGEPAGE);
    /* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): it translates as it runs. */
    if (mprotect(machine, PAGES_OFFSET, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        fail_errno("cannot make memory executable (see SELinux's execmem permission and "
                   "systemd's MemoryDenyWriteExecute)");
    memcpy(machine->code, runtime_start, (uintptr_t)runtime_end - (uintptr_t)runtime_start);
    machine->pages = (uint8_t *)machine + PAGES_OFFSET;
    the_machine = machine;
    catch_faults();
    return machine;
}

void machine_destroy(struct machine *machine)
{
    the_machine = NULL;
    munmap(machine, MAPPING_SIZE);
}

void machine_jump(struct machine *machine, const uint8_t *code)
{
    machine->own_stack = &machine->stack[COUNT_OF(machine->stack) - 1];
    *machine->own_stack = (uintptr_t)code;
}

/* clang's check would look for a type signature in front of the routine. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
int machine_run(struct machine *machine)
{
    ((void (*)(void))machine_routine(machine, runtime_resume))();
    return (int)machine->pause;
}
