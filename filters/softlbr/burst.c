#include "filters/softlbr/burst.h"

#include "filters/softlbr/interpret.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    MAX_STEPS = 1 << 16,
    STEPS_BETWEEN_CHECKS = 128,
    USER_CODE_SEGMENT_64 = 0x33,
    COMPONENTS_IN_USE_OFFSET = 512,
    /* Not the trap and alignment flags, which would act on the recorder. */
    PROGRAM_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
                    ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_DF | ZYDIS_CPUFLAG_OF,
};

void burst_init(struct burst *burst)
{
    *burst = (struct burst){.machine = machine_create(),
                            .steps = xcalloc(MAX_STEPS, sizeof *burst->steps)};
    burst->snapshot.machine = burst->machine;
    blocks_init(&burst->blocks, burst->machine);
}

void burst_deinit(struct burst *burst)
{
    blocks_deinit(&burst->blocks);
    snapshot_deinit(&burst->snapshot);
    machine_destroy(burst->machine);
    free(burst->steps);
}

bool burst_begin(struct burst *burst, pid_t tid, const struct maps *maps, uint64_t space)
{
    struct iovec vectors = {burst->vectors, sizeof burst->vectors};

    if (ptrace(PTRACE_GETREGS, tid, 0, &burst->registers) != 0 ||
        burst->registers.cs != USER_CODE_SEGMENT_64 ||
        ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vectors) != 0)
        return false;
    uint64_t in_use = burst->vectors[COMPONENTS_IN_USE_OFFSET] & VECTOR_COMPONENTS;
    memcpy(burst->vectors + COMPONENTS_IN_USE_OFFSET, &in_use, sizeof in_use);
    burst->machine->space = space;
    blocks_prepare(&burst->blocks);
    snapshot_reset(&burst->snapshot, tid, maps);
    return true;
}

static void load_registers(struct burst *burst)
{
    const struct user_regs_struct *r = &burst->registers;
    const uint64_t in_order[REGISTER_COUNT] = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp,
                                               r->rsi, r->rdi, r->r8,  r->r9,  r->r10, r->r11,
                                               r->r12, r->r13, r->r14, r->r15};
    struct machine *machine = burst->machine;

    memcpy(machine->registers, in_order, sizeof in_order);
    memcpy(machine->vectors, burst->vectors, sizeof burst->vectors);
    machine->flags = r->eflags & PROGRAM_FLAGS;
    machine->fs_base = r->fs_base;
    machine->gs_base = r->gs_base;
}

static void count_new_steps(struct burst *burst)
{
    for (; burst->steps + burst->step_count < burst->machine->trace; burst->step_count++)
        burst->instructions += burst_exit(burst, &burst->steps[burst->step_count])->instructions;
}

static bool extend_trace(struct burst *burst, uint64_t instructions)
{
    count_new_steps(burst);
    if (burst->instructions >= instructions || burst->step_count == MAX_STEPS)
        return false;
    burst->machine->trace_limit += STEPS_BETWEEN_CHECKS;
    return true;
}

/* Gives the machine what it paused for. False if it cannot or need not go on. */
static bool serve(struct burst *burst, int pause, uint64_t instructions)
{
    struct machine *machine = burst->machine;
    struct instruction instruction;

    switch (pause) {
    case PAUSE_READ:
    case PAUSE_WRITE:
        return snapshot_load(&burst->snapshot, machine->address, machine->last_byte,
                             pause == PAUSE_WRITE);
    case PAUSE_LOOKUP:
        return blocks_find(&burst->blocks, &burst->snapshot, machine->value);
    case PAUSE_TRACE:
        return extend_trace(burst, instructions);
    case PAUSE_INTERPRET:
        return instruction_fetch(&instruction, &burst->snapshot, machine->value) &&
               instruction_treatment(&instruction) == TREAT_INTERPRET &&
               interpret(&instruction, &burst->snapshot);
    default:
        return false;
    }
}

void burst_run(struct burst *burst, uint64_t instructions)
{
    struct machine *machine = burst->machine;
    const uint8_t *code = blocks_find(&burst->blocks, &burst->snapshot, burst->registers.rip);

    burst->step_count = 0;
    burst->instructions = 0;
    if (!code)
        return;
    load_registers(burst);
    machine->trace = burst->steps;
    machine->trace_limit = burst->steps + STEPS_BETWEEN_CHECKS;
    machine_jump(machine, code);
    while (serve(burst, machine_run(machine), instructions))
        ;
    count_new_steps(burst);
}
