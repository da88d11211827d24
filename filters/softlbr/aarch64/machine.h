/* The state that translated code runs on, shared with runtime.S, and the mapping that holds both.
 *
 * While translated code runs, the real stack pointer points at this state. x16, x17, x18 and x30
 * are reserved for the translation, so the program's values of those five stay in `registers`. All
 * its other registers are in the real ones. Every address that it uses is checked and redirected to
 * a private copy of the page. */
#ifndef FILTERS_SOFTLBR_AARCH64_MACHINE_H
#define FILTERS_SOFTLBR_AARCH64_MACHINE_H

/* The unit in which memory is copied. The kernel's pages are multiples of it. */
#define PAGE_BITS 12
#define PAGE_SLOT_BITS 10
#define PAGE_SLOTS (1 << PAGE_SLOT_BITS)
#define LOOKUP_BITS 15
#define LOOKUP_SLOTS (1 << LOOKUP_BITS)
#define UNTAGGED 0x00ffffffffffffff /* The processor ignores the top byte of an address. */

/* Why translated code came back. */
#define PAUSE_READ 1        /* It needs a page. */
#define PAUSE_WRITE 2       /* It needs a page, to change it. */
#define PAUSE_LOOKUP 3      /* It needs the code for the address in `value`. */
#define PAUSE_TRACE 4       /* The trace has reached its limit. */
#define PAUSE_INTERPRET 5   /* The program waits for another thread. */
#define PAUSE_END 6         /* It cannot go on. */
#define PAUSE_SYSTEM_CALL 7 /* It has come to one, which returns to `value`. */
#define PAUSE_UNSUPPORTED 8 /* It has come to an instruction that we cannot run. */

/* Offsets in struct machine, which machine.c checks. */
#define AT_STACK_POINTER 248
#define AT_NZCV 256
#define AT_VALUE 264
#define AT_PAUSE 272
#define AT_RESUME 280
#define AT_ADDRESS 288
#define AT_LAST_BYTE 296
#define AT_TRACE 304
#define AT_TRACE_LIMIT 312
#define AT_ACCESSES 320
#define AT_PAGES 328
#define AT_RESERVED 336
#define AT_HOST_STACK 352
#define AT_FPCR 360
#define AT_FPSR 368
#define AT_HAS_SVE 376
#define AT_READABLE 4096
#define AT_WRITABLE (AT_READABLE + 8 * PAGE_SLOTS)
#define AT_VECTORS (AT_WRITABLE + 8 * PAGE_SLOTS)
#define AT_LOOKUP 65536
#define MACHINE_SIZE (AT_LOOKUP + 16 * LOOKUP_SLOTS)

#ifndef __ASSEMBLER__

#include <linux/audit.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

#define ARCH_NAME "aarch64"
#define ARCH_AUDIT_NUMBER AUDIT_ARCH_AARCH64

/* The page before AddressSanitizer's shadow memory in its three sizes, and LeakSanitizer's heap in
 * two versions. */
#define LEAK_CHECKER_ADDRESSES                                                                     \
    {0xffffff000, 0xfffffc000, 0xfffff0000, 0x500000000000, 0x600000000000}

enum { MAX_INSTRUCTION_SIZE = 4, MAX_TRANSLATION_SIZE = 160, RED_ZONE = 0, PUSHED_BY_CALL = 0 };

enum { PAGE_BYTES = 1 << PAGE_BITS, CODE_CAPACITY = (32 << 20) - MACHINE_SIZE };

/* An instruction's register 31 is one of the last two, depending on the operand. */
enum { X16 = 16, X17, X18, FRAME_POINTER = 29, LINK = 30, STACK_POINTER = 31, ZERO = 31 };

enum {
    VECTOR_REGISTERS = 32,
    LONGEST_VECTOR = 256,
    SVE_STATE_SIZE = (VECTOR_REGISTERS + 2) * LONGEST_VECTOR, /* With 16 predicates. */
};

struct cpu_state {
    struct user_regs_struct registers;
    struct user_fpsimd_struct vectors;
    uint64_t thread_pointer;
    /* As NT_ARM_SVE gives it. A length of 0 means that the thread's SVE code cannot be run. */
    struct {
        uint32_t size, max_size;
        uint16_t length, max_length, holds_registers : 1, other_flags : 15, unused;
        uint8_t registers[SVE_STATE_SIZE];
    } sve;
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
    uint64_t registers[32], flags;
    uint64_t value; /* A branch's target. */
    uint64_t pause;
    const uint8_t *resume;       /* Where to go on after it. */
    uint64_t address, last_byte; /* The access that needs a page. */
    struct trace_step *trace, *trace_limit;
    uint64_t *accesses;   /* Where the address of the next memory operand is noted. */
    uint8_t *pages;       /* PAGE_SLOTS pages. Neighbours in the program are neighbours here. */
    uint64_t reserved[2]; /* The real x16 and x30, during a pause. */
    uint64_t *host_stack;
    uint64_t fpcr, fpsr;
    uint64_t has_sve; /* The thread's vectors are as long as ours. */
    uint64_t thread_pointer;
    uint64_t exclusive;                 /* The copy that a load-exclusive has marked, or 0. */
    uint64_t spins;                     /* Instructions that wait, since the start. */
    uint32_t vector_length, zero_block; /* In bytes: of our SVE registers or 0, and for dc zva. */
    uint8_t *written_from, *written_to; /* Code that the instruction cache has yet to see. */
    /* The page number in each slot. */
    _Alignas(AT_READABLE) uint64_t readable[PAGE_SLOTS];
    uint64_t writable[PAGE_SLOTS];
    uint8_t vectors[AT_LOOKUP - AT_VECTORS]; /* With SVE z0 to z31 and p0 to p15, else q0 to q31. */
    struct lookup_slot lookup[LOOKUP_SLOTS];
    uint8_t code[]; /* A copy of runtime.S, then translations; CODE_CAPACITY in all. */
};

/* Labels in runtime.S, which says what each does. Only the machine's copy can run. */
extern const uint8_t runtime_start[], runtime_end[], runtime_resume[], runtime_pause[],
    runtime_abort[], runtime_read[], runtime_write[], runtime_branch[];

static inline const uint8_t *machine_routine(const struct machine *machine, const uint8_t *label)
{
    return machine->code + ((uintptr_t)label - (uintptr_t)runtime_start);
}

static inline struct lookup_slot *machine_lookup_slot(struct machine *machine, uint64_t address)
{
    return &machine->lookup[(address ^ address >> LOOKUP_BITS) / 4 % LOOKUP_SLOTS];
}

#endif
#endif
