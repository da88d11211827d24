#include "filters/softlbr/burst.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/interpret.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

/* For code that is new to the cache, or is mostly interpreted. */
#define LONGEST_RUN (1 * MILLISECOND)

enum {
    PAUSES_BETWEEN_CHECKS = 64,
    MAX_STEPS = 1 << 16,
    STEPS_BETWEEN_CHECKS = 256,
    USER_CODE_SEGMENT_64 = 0x33,
    /* Not the trap and alignment flags, which would act on the recorder. */
    PROGRAM_FLAGS = ARITHMETIC_FLAGS | ZYDIS_CPUFLAG_DF,
};

void burst_init(struct burst *burst)
{
    *burst = (struct burst){.machine = machine_create(),
                            .trace.steps = xcalloc(MAX_STEPS, sizeof(struct step)),
                            .second_opinion.steps = xcalloc(MAX_STEPS, sizeof(struct step))};
    burst->snapshot.machine = burst->machine;
    blocks_init(&burst->blocks, burst->machine);
}

void burst_deinit(struct burst *burst)
{
    blocks_deinit(&burst->blocks);
    snapshot_deinit(&burst->snapshot);
    machine_destroy(burst->machine);
    free(burst->trace.steps);
    free(burst->second_opinion.steps);
}

bool burst_is_foreign(const struct burst *burst)
{
    return burst->registers.cs != USER_CODE_SEGMENT_64;
}

bool burst_begin(struct burst *burst, struct memory_source source, uint64_t space)
{
    pid_t tid = source.tid;
    struct iovec vectors = {burst->vectors, sizeof burst->vectors};

    if (ptrace(PTRACE_GETREGS, tid, 0, &burst->registers) != 0 || burst_is_foreign(burst) ||
        ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vectors) != 0)
        return false;
    uint64_t in_use = burst->vectors[VECTORS_IN_USE] & VECTOR_COMPONENTS;
    memcpy(burst->vectors + VECTORS_IN_USE, &in_use, sizeof in_use);
    burst->machine->space = space;
    blocks_prepare(&burst->blocks);
    snapshot_reset(&burst->snapshot, source);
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

static void count_new_steps(const struct burst *burst, struct trace *trace)
{
    for (; trace->steps + trace->count < burst->machine->trace; trace->count++)
        trace->instructions += burst_exit(burst, &trace->steps[trace->count])->instructions;
}

/* Gives the machine what it paused for. False if it cannot go on. */
static bool serve(struct burst *burst, int pause)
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
        machine->trace_limit += STEPS_BETWEEN_CHECKS;
        return true;
    case PAUSE_INTERPRET:
        return instruction_fetch(&instruction, &burst->snapshot, machine->value) &&
               instruction_treatment(&instruction) == TREAT_INTERPRET &&
               interpret(&instruction, &burst->snapshot);
    default:
        return false;
    }
}

static void run(struct burst *burst, struct trace *trace, uint64_t instructions)
{
    struct machine *machine = burst->machine;
    const uint8_t *code = blocks_find(&burst->blocks, &burst->snapshot, burst->registers.rip);
    int64_t deadline = read_clock(CLOCK_THREAD_CPUTIME_ID) + LONGEST_RUN;

    *trace = (struct trace){.steps = trace->steps};
    if (!code)
        return;
    load_registers(burst);
    machine->trace = trace->steps;
    machine->trace_limit = trace->steps + STEPS_BETWEEN_CHECKS;
    machine_jump(machine, code);
    for (unsigned pauses = 1;; pauses++) {
        int pause = machine_run(machine);

        count_new_steps(burst, trace);
        if (trace->instructions >= instructions || trace->count == MAX_STEPS ||
            !serve(burst, pause))
            return;
        if (pauses % PAUSES_BETWEEN_CHECKS == 0 && read_clock(CLOCK_THREAD_CPUTIME_ID) > deadline)
            return;
    }
}

void burst_run(struct burst *burst, uint64_t instructions)
{
    run(burst, &burst->trace, instructions);
}

void burst_cut(struct burst *burst, size_t count)
{
    struct trace *trace = &burst->trace;

    while (trace->count > count)
        trace->instructions -= burst_exit(burst, &trace->steps[--trace->count])->instructions;
}

static void cut_at_disagreement(struct burst *burst)
{
    struct trace *first = &burst->trace, *second = &burst->second_opinion;
    size_t agreed = 0;

    run(burst, second, first->instructions);
    while (agreed < MIN(first->count, second->count) &&
           memcmp(&first->steps[agreed], &second->steps[agreed], sizeof(struct step)) == 0)
        agreed++;
    burst_cut(burst, agreed);
}

/* Zeros show up a dependence while the writer runs on, when the new values may be as torn as the
 * old. The new values show it once the writer has stalled, say on taking a lock that was zero. */
void burst_cut_at_races(struct burst *burst)
{
    if (!snapshot_blank_races(&burst->snapshot))
        return;
    cut_at_disagreement(burst);
    snapshot_adopt_races(&burst->snapshot);
    cut_at_disagreement(burst);
}
