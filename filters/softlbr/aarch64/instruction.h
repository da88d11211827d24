/* Decoding, and the decision on how an instruction can be run away from its program. */
#ifndef FILTERS_SOFTLBR_AARCH64_INSTRUCTION_H
#define FILTERS_SOFTLBR_AARCH64_INSTRUCTION_H

#include "filters/softlbr/emulator/snapshot.h"

enum { WORD = 4 };

/* The lowest bits of the fields that hold registers, by their names in Arm's manual. */
enum { RD = 0, RT = 0, RN = 5, RA = 10, RT2 = 10, RM = 16, RS = 16 };

/* The first three end a run. */
enum aarch64_treatment {
    TREAT_UNSUPPORTED, /* It is unknown, or depends on state that we lack. */
    TREAT_TRAP,
    TREAT_SYSTEM_CALL,
    TREAT_SKIP, /* It changes no register and no memory. */
    TREAT_SPIN,
    TREAT_COPY,    /* It touches registers alone. */
    TREAT_PREFIX,  /* movprfx */
    TREAT_ACCESS,  /* It touches one stretch of memory. */
    TREAT_ADDRESS, /* adr and adrp */
    TREAT_GET_THREAD_POINTER,
    TREAT_SET_THREAD_POINTER,
    TREAT_CLEAR_EXCLUSIVE,
    TREAT_BRANCH,
};

enum address_mode {
    FROM_BASE,    /* base + offset */
    FROM_INDEX,   /* base + (Rm, extended and shifted) */
    FROM_LITERAL, /* The instruction's address + offset. */
    FROM_BLOCK,   /* The base, rounded down to the size. */
};

enum base_update { UPDATE_NONE, UPDATE_BY_STEP, UPDATE_BY_INDEX };

struct memory_access {
    enum address_mode mode;
    int base_field;
    int32_t offset;
    uint32_t extension, shift; /* As in an add instruction. */
    uint32_t size;             /* The most that it touches. */
    enum base_update update;
    int32_t step;
    bool loads, stores, is_exclusive;
};

struct aarch64_instruction {
    uint64_t address;
    uint32_t word;
    enum aarch64_treatment treatment;
    uint32_t run_as;       /* What to run in its place: mostly itself. */
    uint32_t operands;     /* A bit for each general register that it may use, but for a base. */
    uint32_t stack_fields; /* Its fields that name the stack pointer, but for a base. */
    bool is_sve;
    struct memory_access access;
    enum exit_kind kind;
    uint64_t target;     /* Of a direct branch, or the result of TREAT_ADDRESS. */
    int target_register; /* Of an indirect branch. */
    bool authenticates;  /* That holds a signed pointer. */
};

static inline bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

static inline uint32_t bits(uint32_t word, int lowest, int count)
{
    return word >> lowest & ((1U << count) - 1);
}

static inline int32_t signed_bits(uint32_t word, int lowest, int count)
{
    return (int32_t)(word << (32 - lowest - count)) >> (32 - count);
}

static inline int register_in(uint32_t word, int field)
{
    return (int)bits(word, field, 5);
}

/* For `operands`. */
static inline uint32_t operand_in(uint32_t word, int field)
{
    return 1U << register_in(word, field) & ~(1U << ZERO);
}

/* False if there is no instruction at the address that the program could run. */
bool instruction_fetch(struct aarch64_instruction *instruction, struct snapshot *snapshot,
                       uint64_t address);

/* For words in the encoding space of loads and stores, and that of SVE's. They return the treatment
 * and fill in `access`, `operands` and, if it differs, `run_as`. */
enum aarch64_treatment decode_access(struct aarch64_instruction *instruction);
enum aarch64_treatment decode_sve_access(struct aarch64_instruction *instruction,
                                         uint32_t vector_length);

struct modelled_instruction instruction_model(const struct aarch64_instruction *instruction);

#endif
