/* Before any stop but those at a call's entry and exit, the kernel rewinds a call that it will make
 * again, and forgets that the thread was in one. The result has also replaced the first argument.
 * So a call is recognized by its instruction, and the argument is asked for apart. */
#include "common/base/array.h"
#include "filters/softlbr/aarch64/registers.h"
#include "filters/softlbr/arch.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/procfs.h"
#include "filters/softlbr/ptrace_stops.h"
#include "filters/softlbr/remote_memory.h"

#include <errno.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#define SVC 0xd4000001
#define WAIT_FOR_STOP (10 * SECOND)

enum {
    SVC_LENGTH = 4,
    NUMBER_REGISTER = 8,
    USUAL_SIGNAL_FRAME = 8192,
    LARGEST_SIGNAL_FRAME = 32768
};

/* The repair of calls needs PTRACE_GET_SYSCALL_INFO. */
const char *arch_check(void)
{
    struct utsname system;

    return uname(&system) == 0 && strverscmp(system.release, "5.3") < 0
               ? "on AArch64 it needs Linux 5.3 or later"
               : NULL;
}

static bool get_general(pid_t tid, struct user_regs_struct *registers)
{
    return get_registers(tid, NT_PRSTATUS, registers, sizeof *registers);
}

static bool is_svc(pid_t tid, uint64_t address)
{
    /* Unlike process_vm_readv, this can read code that is only executable. */
    uint64_t words = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, address & ~UINT64_C(7), 0);

    return (uint32_t)(words >> address % 8 * 8) == SVC;
}

bool was_in_system_call(pid_t tid)
{
    struct user_regs_struct r;

    return get_general(tid, &r) && (is_svc(tid, r.pc - SVC_LENGTH) || is_svc(tid, r.pc));
}

/* It leaves no sign. */
bool was_in_page_fault(pid_t tid)
{
    (void)tid;
    return false;
}

/* The kernel keeps it, but tells the arguments only at stops before a call. It knows those by their
 * siginfo, so we change that for a moment. */
static bool read_first_argument(struct system_call *call, pid_t tid)
{
    siginfo_t real,
        before_call = {.si_signo = SIGTRAP, .si_code = PTRACE_EVENT_SECCOMP << 8 | SIGTRAP};
    struct __ptrace_syscall_info info = {0};

    if (ptrace(PTRACE_GETSIGINFO, tid, 0, &real) != 0 ||
        ptrace(PTRACE_SETSIGINFO, tid, 0, &before_call) != 0)
        return false;
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info);
    ptrace(PTRACE_SETSIGINFO, tid, 0, &real);
    call->arguments[0] = info.seccomp.args[0];
    return info.op == PTRACE_SYSCALL_INFO_SECCOMP;
}

/* Whether a signal's frame below the stack pointer holds these very registers. */
static bool has_left_handler(pid_t tid, const struct user_regs_struct *registers)
{
    char below[LARGEST_SIGNAL_FRAME];
    size_t size = MIN(getauxval(AT_MINSIGSTKSZ) + USUAL_SIGNAL_FRAME, sizeof below);

    while (size && !remote_read(tid, registers->sp - size, below, size))
        size -= MIN(size, PAGE_BYTES);
    return memmem(below, size, registers, offsetof(struct user_regs_struct, pstate));
}

/* Whether its first argument is a descriptor on which it can have ended early like this. */
static bool has_fit_descriptor(const struct system_call *call, pid_t tid)
{
    enum { NONBLOCKING = 0x4000 }; /* O_NONBLOCK, when its octal digits are read as hexadecimal. */
    int descriptor = (int)call->arguments[0];
    struct buffer info = {0};
    struct stat status;
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, descriptor);
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        return false;
    bool is_fit = call->result == -EINTR || (procfs_read(&info, "%d/fdinfo/%d", tid, descriptor) &&
                                             !(procfs_hex_field(&info, "flags") & NONBLOCKING));
    buffer_deinit(&info);
    return is_fit;
}

static bool is_among(uint64_t number, const int *numbers, size_t count)
{
    while (count--)
        if (number == (uint64_t)numbers[count])
            return true;
    return false;
}

/* A thread that has just returned from a signal handler looks like one that has just made the call
 * which the signal interrupted, but its first argument is lost. The handler's frame gives that
 * away. If it lay on another stack, only an unfit argument can. */
static bool has_just_made(const struct system_call *call, pid_t tid,
                          const struct user_regs_struct *registers)
{
    static const int without_descriptor[] = {SYS_rt_sigtimedwait, SYS_semop, SYS_semtimedop,
                                             SYS_io_getevents, SYS_getrandom};

    return (is_among(call->number, without_descriptor, COUNT_OF(without_descriptor)) ||
            has_fit_descriptor(call, tid)) &&
           !has_left_handler(tid, registers);
}

/* The kernel hides whether these will go on by way of restart_syscall, so we assume that. */
static bool may_have_restart_block(uint64_t number)
{
    return number == SYS_nanosleep || number == SYS_clock_nanosleep || number == SYS_futex;
}

bool system_call_read(struct system_call *call, pid_t tid)
{
    struct user_regs_struct r;

    if (!get_general(tid, &r))
        return false;
    *call = (struct system_call){.number = r.regs[NUMBER_REGISTER],
                                 .result = (int64_t)r.regs[0],
                                 .return_address = r.pc,
                                 .stack_pointer = r.sp};
    memcpy(call->arguments, r.regs, sizeof call->arguments);
    if (traced_call_number(tid) >= 0)
        return read_first_argument(call, tid);
    if (is_svc(tid, r.pc)) {
        call->return_address += SVC_LENGTH;
        call->result = -ERESTART_RESTARTBLOCK;
        call->is_rewound = !may_have_restart_block(call->number);
        return true;
    }
    /* With any other result, the call needs nothing more. */
    return is_svc(tid, r.pc - SVC_LENGTH) && (call->result == -EINTR || call->result > 0) &&
           read_first_argument(call, tid) && has_just_made(call, tid, &r);
}

static void write_call(pid_t tid, const struct system_call *call, uint64_t x0, uint64_t pc)
{
    struct user_regs_struct r;

    if (!get_general(tid, &r))
        return;
    memcpy(r.regs, call->arguments, sizeof call->arguments);
    r.regs[0] = x0;
    r.regs[NUMBER_REGISTER] = call->number;
    r.pc = pc;
    set_registers(tid, NT_PRSTATUS, &r, sizeof r);
}

void system_call_return(pid_t tid, const struct system_call *call)
{
    write_call(tid, call, (uint64_t)call->result, call->return_address);
}

void system_call_repeat(pid_t tid, const struct system_call *call)
{
    write_call(tid, call, call->arguments[0], call->return_address - SVC_LENGTH);
}

static bool has_handler(pid_t tid, int signal_number)
{
    struct buffer status = {0};
    bool is_caught = procfs_read(&status, "%d/status", tid) &&
                     procfs_hex_field(&status, "SigCgt") >> (signal_number - 1) & 1;

    buffer_deinit(&status);
    return is_caught;
}

static int run_to_next_stop(pid_t tid, int signal_number)
{
    ptrace(PTRACE_SYSCALL, tid, 0, (long)signal_number);
    return wait_for_stop(tid, now() + WAIT_FOR_STOP);
}

/* At a call's entry. */
static void set_call_number(pid_t tid, int number)
{
    struct user_regs_struct r;

    if (!get_general(tid, &r))
        return;
    r.regs[NUMBER_REGISTER] = (uint64_t)number;
    set_registers(tid, NT_PRSTATUS, &r, sizeof r);
    set_registers(tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

/* The kernel heeds a result that asks for a restart only at the call's exit. From any other stop,
 * we get there by making the call again and interrupting it at once. */
int system_call_restart(pid_t tid, const struct system_call *call)
{
    int stop = STOP_INTERRUPT;

    if (traced_call_number(tid) >= 0) {
        write_call(tid, call, (uint64_t)-ERESTARTNOHAND, call->return_address);
        return STOP_NONE;
    }
    system_call_repeat(tid, call);
    while (stop == STOP_INTERRUPT || (signal_of_stop(stop) && !has_handler(tid, stop)))
        stop = run_to_next_stop(tid, signal_of_stop(stop));
    if (stop == STOP_SYSCALL) {
        set_call_number(tid, (int)call->number); /* It may be restart_syscall's. */
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
        return run_to_next_stop(tid, 0);
    }
    if (signal_of_stop(stop) && call->result == -EINTR)
        system_call_return(tid, call);
    return stop;
}
