#include "filters/softlbr/arch.h"
#include "filters/softlbr/emulator/machine_setup.h"
#include "filters/softlbr/x86_64/instruction.h"

#include <string.h>
#include <unistd.h>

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
CHECK_OFFSET(accesses, AT_ACCESSES);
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
    /* Not the trap and alignment flags, which would act on the recorder. */
    PROGRAM_FLAGS = ARITHMETIC_FLAGS | ZYDIS_CPUFLAG_DF,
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
    _exit(128 + number);
}

struct machine *machine_create(void)
{
    struct machine *machine = map_machine(MAPPING_SIZE, 0, PAGES_OFFSET);

    memcpy(machine->code, runtime_start, (uintptr_t)runtime_end - (uintptr_t)runtime_start);
    machine->pages = (uint8_t *)machine + PAGES_OFFSET;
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

void machine_start(struct machine *machine, const struct cpu_state *state, const uint8_t *code)
{
    const struct user_regs_struct *r = &state->registers;
    const uint64_t in_order[REGISTER_COUNT] = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp,
                                               r->rsi, r->rdi, r->r8,  r->r9,  r->r10, r->r11,
                                               r->r12, r->r13, r->r14, r->r15};
    uint64_t in_use = state->vectors[VECTORS_IN_USE] & VECTOR_COMPONENTS;

    memcpy(machine->registers, in_order, sizeof in_order);
    memcpy(machine->vectors, state->vectors, sizeof machine->vectors);
    memcpy(machine->vectors + VECTORS_IN_USE, &in_use, sizeof in_use);
    machine->flags = r->eflags & PROGRAM_FLAGS;
    machine->fs_base = r->fs_base;
    machine->gs_base = r->gs_base;
    machine->timestamp = state->timestamp;
    machine->spins = 0;
    machine->own_stack = &machine->stack[COUNT_OF(machine->stack) - 1];
    *machine->own_stack = (uintptr_t)code;
}

struct frame_registers machine_frame(const struct machine *machine)
{
    return (struct frame_registers){machine->value, machine->registers[RSP],
                                    machine->registers[RBP]};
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
