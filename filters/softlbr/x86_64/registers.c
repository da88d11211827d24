/* The registers of a thread that ptrace has stopped. */
#include "filters/softlbr/arch.h"
#include "filters/softlbr/ptrace_stops.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { USER_CODE_SEGMENT_64 = 0x33, SYSCALL_LENGTH = 2, RESUME_FLAG = 1 << 16 };

enum cpu_state_result cpu_state_read(struct cpu_state *state, pid_t tid)
{
    struct iovec vectors = {state->vectors, sizeof state->vectors};

    if (ptrace(PTRACE_GETREGS, tid, 0, &state->registers) != 0)
        return CPU_STATE_GONE;
    if (state->registers.cs != USER_CODE_SEGMENT_64)
        return CPU_STATE_FOREIGN;
    state->timestamp = __builtin_ia32_rdtsc();
    return ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vectors) == 0 ? CPU_STATE_READ
                                                                       : CPU_STATE_GONE;
}

struct frame_registers cpu_state_frame(const struct cpu_state *state)
{
    return (struct frame_registers){state->registers.rip, state->registers.rsp,
                                    state->registers.rbp};
}

uint64_t strip_return_address(uint64_t saved)
{
    return saved;
}

struct return_slot find_linked_frame(struct snapshot *snapshot, const struct cpu_state *state)
{
    (void)snapshot;
    (void)state;
    return (struct return_slot){0};
}

bool was_in_system_call(pid_t tid)
{
    return ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user_regs_struct, orig_rax), 0) >= 0;
}

/* A fault sets the flag, and it stays until the instruction is done. So does an interrupt within a
 * string instruction, but the little of that time which we lose has no branches. */
bool was_in_page_fault(pid_t tid)
{
    return ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user_regs_struct, eflags), 0) & RESUME_FLAG;
}

bool system_call_read(struct system_call *call, pid_t tid)
{
    struct user_regs_struct r;

    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0 || (long)r.orig_rax < 0)
        return false;
    /* The instruction leaves its return address in rcx. */
    *call = (struct system_call){.number = r.orig_rax,
                                 .arguments = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9},
                                 .result = (int64_t)r.rax,
                                 .return_address = r.rcx,
                                 .stack_pointer = r.rsp,
                                 .is_rewound = r.rip != r.rcx};
    return true;
}

int system_call_restart(pid_t tid, const struct system_call *call)
{
    (void)call;
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-ERESTARTNOHAND);
    return STOP_NONE;
}

static void write_call(pid_t tid, const struct system_call *call, uint64_t rax, uint64_t rip)
{
    struct user_regs_struct r;

    if (ptrace(PTRACE_GETREGS, tid, 0, &r) != 0)
        return;
    r.rdi = call->arguments[0];
    r.rsi = call->arguments[1];
    r.rdx = call->arguments[2];
    r.r10 = call->arguments[3];
    r.r8 = call->arguments[4];
    r.r9 = call->arguments[5];
    r.rax = rax;
    r.rip = rip;
    ptrace(PTRACE_SETREGS, tid, 0, &r);
}

void system_call_return(pid_t tid, const struct system_call *call)
{
    write_call(tid, call, (uint64_t)call->result, call->return_address);
}

void system_call_repeat(pid_t tid, const struct system_call *call)
{
    write_call(tid, call, call->number, call->return_address - SYSCALL_LENGTH);
}
