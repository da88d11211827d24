/* The state that translated code runs on, shared with runtime.S, and the mapping that holds both.
 *
 * While translated code runs, the program's registers are in the real ones, except for its stack
 * pointer. Every address that it uses is checked and redirected to a private copy of the page. The
 * code lies right after the state, and reaches it relative to the instruction pointer. */
#ifndef FILTERS_SOFTLBR_X86_64_MACHINE_H
#define FILTERS_SOFTLBR_X86_64_MACHINE_H

#define PAGE_BITS 12
#define PAGE_SLOTS 1024
#define LOOKUP_SLOTS 32768
#define VECTOR_STATE_SIZE 4096
#define VECTORS_IN_USE 512     /* Where XSAVE notes which components it has saved. */
#define VECTOR_COMPONENTS 0xe7 /* x87, SSE, AVX and AVX-512, as XSAVE numbers them. */

/* Why translated code came back. */
#define PAUSE_READ 1        /* It needs a page. */
#define PAUSE_WRITE 2       /* It needs a page, to change it. */
#define PAUSE_LOOKUP 3      /* It needs the code for the address in `value`. */
#define PAUSE_TRACE 4       /* The trace has reached its limit. */
#define PAUSE_INTERPRET 5   /* The instruction at `value` is for interpret.c. */
#define PAUSE_END 6         /* It cannot go on. */
#define PAUSE_SYSTEM_CALL 7 /* It has come to one, which returns to `value`. */
#define PAUSE_UNSUPPORTED 8 /* It has come to an instruction that we cannot run. */

/* Offsets in struct machine, which machine.c checks. */
#define AT_REGISTERS 0
#define AT_FLAGS 128
#define AT_VALUE 136
#define AT_NEXT 144
#define AT_PAUSE 152
#define AT_ADDRESS 160
#define AT_LAST_BYTE 168
#define AT_TRACE 176
#define AT_TRACE_LIMIT 184
#define AT_ACCESSES 192
#define AT_PAGES 200
#define AT_HOST_STACK 208
#define AT_OWN_STACK 216
#define AT_HOST_MXCSR 224
#define AT_VECTORS 4096
#define AT_READABLE (AT_VECTORS + VECTOR_STATE_SIZE)
#define AT_WRITABLE (AT_READABLE + 8 * PAGE_SLOTS)
#define AT_LOOKUP (AT_WRITABLE + 8 * PAGE_SLOTS)
#define MACHINE_SIZE (AT_LOOKUP + 16 * LOOKUP_SLOTS)

#ifndef __ASSEMBLER__

#include <linux/audit.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

#define ARCH_NAME "x86_64"
#define ARCH_AUDIT_NUMBER AUDIT_ARCH_X86_64

/* Where AddressSanitizer's shadow memory starts, and LeakSanitizer's heap in two versions. */
#define LEAK_CHECKER_ADDRESSES {0x7fff7000, 0x500000000000, 0x600000000000}

enum { MAX_INSTRUCTION_SIZE = 15, MAX_TRANSLATION_SIZE = 160, RED_ZONE = 128, PUSHED_BY_CALL = 8 };

enum { PAGE_BYTES = 1 << PAGE_BITS, CODE_CAPACITY = (32 << 20) - MACHINE_SIZE };

/* In the order of their encoding. */
enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, REGISTER_COUNT = 16 };

struct cpu_state {
    struct user_regs_struct registers;
    uint64_t timestamp;
    uint8_t vectors[VECTOR_STATE_SIZE];
};

/* One departure from a block of translated code. */
struct trace_step {
    uint32_t exit;     /* A position in the code cache's exits. */
    uint32_t accesses; /* The low half of the machine's pointer of that name. */
    uint64_t to;
    uint64_t stack_pointer; /* On arrival. */
};

struct lookup_slot {
    uint64_t key; /* The program's address. */
    const uint8_t *code;
};

struct machine {
    uint64_t registers[REGISTER_COUNT], flags;
    uint64_t value;      /* A branch's target, or a word on its way to or from the stack. */
    const uint8_t *next; /* The code for that target. */
    uint64_t pause;
    uint64_t address, last_byte; /* The access that needs a page. */
    struct trace_step *trace, *trace_limit;
    uint64_t *accesses; /* Where the address of the next memory operand is noted. */
    uint8_t *pages;     /* PAGE_SLOTS pages. Neighbours in the program are neighbours here. */
    uint64_t *host_stack, *own_stack;
    uint64_t host_mxcsr;
    uint64_t fs_base, gs_base, spare;
    uint64_t timestamp, spins; /* The counter at the start, and the pause instructions since. */
    uint64_t stack[64];
    _Alignas(PAGE_BYTES) uint8_t vectors[VECTOR_STATE_SIZE]; /* In XSAVE's standard form. */
    uint64_t readable[PAGE_SLOTS], writable[PAGE_SLOTS];     /* The page number in each slot. */
    struct lookup_slot lookup[LOOKUP_SLOTS];
    uint8_t code[]; /* A copy of runtime.S, then translations; CODE_CAPACITY in all. */
};

/* Labels in runtime.S, which says what each does. Only the machine's copy can run. */
extern const uint8_t runtime_start[], runtime_end[], runtime_resume[], runtime_pause[],
    runtime_abort[], runtime_read[], runtime_write[], runtime_push[], runtime_pop[],
    runtime_branch[];

static inline const uint8_t *machine_routine(const struct machine *machine, const uint8_t *label)
{
    return machine->code + ((uintptr_t)label - (uintptr_t)runtime_start);
}

static inline struct lookup_slot *machine_lookup_slot(struct machine *machine, uint64_t address)
{
    return &machine->lookup[(address ^ address >> 15) % LOOKUP_SLOTS];
}

#endif
#endif
