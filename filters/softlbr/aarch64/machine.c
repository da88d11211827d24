#include "filters/softlbr/arch.h"
#include "filters/softlbr/emulator/machine_setup.h"
#include "filters/softlbr/emulator/snapshot.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define CHECK_OFFSET(field, offset) _Static_assert(offsetof(struct machine, field) == (offset), "")

CHECK_OFFSET(registers[STACK_POINTER], AT_STACK_POINTER);
CHECK_OFFSET(flags, AT_NZCV);
CHECK_OFFSET(value, AT_VALUE);
CHECK_OFFSET(pause, AT_PAUSE);
CHECK_OFFSET(resume, AT_RESUME);
CHECK_OFFSET(address, AT_ADDRESS);
CHECK_OFFSET(last_byte, AT_LAST_BYTE);
CHECK_OFFSET(trace, AT_TRACE);
CHECK_OFFSET(trace_limit, AT_TRACE_LIMIT);
CHECK_OFFSET(accesses, AT_ACCESSES);
CHECK_OFFSET(pages, AT_PAGES);
CHECK_OFFSET(reserved, AT_RESERVED);
CHECK_OFFSET(host_stack, AT_HOST_STACK);
CHECK_OFFSET(fpcr, AT_FPCR);
CHECK_OFFSET(fpsr, AT_FPSR);
CHECK_OFFSET(has_sve, AT_HAS_SVE);
CHECK_OFFSET(readable, AT_READABLE);
CHECK_OFFSET(writable, AT_WRITABLE);
CHECK_OFFSET(vectors, AT_VECTORS);
CHECK_OFFSET(lookup, AT_LOOKUP);
CHECK_OFFSET(code, MACHINE_SIZE);

#define CONDITION_FLAGS 0xf0000000

enum {
    PAGES_OFFSET = MACHINE_SIZE + CODE_CAPACITY,
    MAPPING_SIZE = PAGES_OFFSET + PAGE_SLOTS * PAGE_BYTES,
    MAX_SPINS = 64,
};

/* Global because the signal handler reads it. */
static struct machine *the_machine;

/* The program is about to get this signal itself, so its future is unknown from here on. */
static void end_at_fault(int number, siginfo_t *info, void *context)
{
    mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;

    if (the_machine && info->si_code > 0 &&
        registers->pc - (uintptr_t)the_machine->code < CODE_CAPACITY) {
        registers->pc = (uintptr_t)machine_routine(the_machine, runtime_abort);
        return;
    }
    _exit(128 + number);
}

static void measure_processor(struct machine *machine)
{
    int sve = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    uint64_t zeroing;

    __asm__("mrs %0, dczid_el0" : "=r"(zeroing));
    machine->zero_block = 4U << (zeroing & 0xf);
    machine->vector_length = sve < 0 ? 0 : sve & PR_SVE_VL_LEN_MASK;
}

struct machine *machine_create(void)
{
    struct machine *machine = map_machine(MAPPING_SIZE, MACHINE_SIZE, PAGES_OFFSET);

    memcpy(machine->code, runtime_start, (uintptr_t)runtime_end - (uintptr_t)runtime_start);
    machine->written_from = machine->code;
    machine->written_to = machine_first_code(machine);
    machine->pages = (uint8_t *)machine + PAGES_OFFSET;
    measure_processor(machine);
    /* Only this empty slot matches an address, which is 0. */
    machine_clear_slot(machine, &machine->lookup[0]);
    the_machine = machine;
    catch_faults(end_at_fault);
    return machine;
}

uint8_t *machine_first_code(struct machine *machine)
{
    return (uint8_t *)machine_routine(machine, runtime_end);
}

void machine_clear_slot(struct machine *machine, struct lookup_slot *slot)
{
    *slot = (struct lookup_slot){0, machine_routine(machine, runtime_abort)};
}

static void set_vectors(struct machine *machine, const struct cpu_state *state)
{
    const size_t short_length = sizeof *state->vectors.vregs;

    machine->has_sve = machine->vector_length && state->sve.length == machine->vector_length;
    size_t length = machine->has_sve ? machine->vector_length : short_length;
    size_t size = SVE_STATE_SIZE / LONGEST_VECTOR * length;

    if (machine->has_sve && state->sve.holds_registers) {
        memcpy(machine->vectors, state->sve.registers, size);
        return;
    }
    /* The kernel has dropped the rest, and will give the thread zeros there. */
    memset(machine->vectors, 0, size);
    for (size_t i = 0; i < VECTOR_REGISTERS; i++)
        memcpy(machine->vectors + i * length, &state->vectors.vregs[i], short_length);
}

void machine_start(struct machine *machine, const struct cpu_state *state, const uint8_t *code)
{
    memcpy(machine->registers, state->registers.regs, sizeof state->registers.regs);
    machine->registers[STACK_POINTER] = state->registers.sp;
    machine->flags = state->registers.pstate & CONDITION_FLAGS;
    machine->fpcr = state->vectors.fpcr;
    machine->fpsr = state->vectors.fpsr;
    machine->thread_pointer = state->thread_pointer;
    set_vectors(machine, state);
    machine->exclusive = machine->spins = 0;
    machine->resume = code;
}

struct frame_registers machine_frame(const struct machine *machine)
{
    return (struct frame_registers){machine->value, machine->registers[STACK_POINTER],
                                    machine->registers[FRAME_POINTER]};
}

/* clang's check would look for a type signature in front of the routine. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
int machine_run(struct machine *machine)
{
    if (machine->written_to) {
        __builtin___clear_cache((char *)machine->written_from, (char *)machine->written_to);
        machine->written_to = NULL;
    }
    ((void (*)(struct machine *))machine_routine(machine, runtime_resume))(machine);
    return (int)machine->pause;
}

/* In our copy, no other thread will ever end the wait. */
bool interpret_instruction(struct snapshot *snapshot, uint64_t instructions)
{
    (void)instructions;
    return ++snapshot->machine->spins < MAX_SPINS;
}
