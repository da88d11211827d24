/* What an instruction does, in the same terms for every architecture: enough to follow an address
 * through registers, and to guess what the instruction costs. */
#ifndef COMMON_PROCESSOR_OPERATION_H
#define COMMON_PROCESSOR_OPERATION_H

#include <stdbool.h>
#include <stdint.h>

/* General registers have their hardware numbers. */
enum { REGISTER_PC = 32, REGISTER_NONE, REGISTER_COUNT };

/* "The sum" is base + (index << shift) + constant. */
enum operation_kind {
    OPERATION_OTHER,
    OPERATION_SUM,            /* result = the sum. Moves are sums. */
    OPERATION_LOAD,           /* result = the `size` bytes at the sum. */
    OPERATION_COMPARE,        /* Of something with the constant. */
    OPERATION_MASK,           /* Keeps the constant's bits of something. */
    OPERATION_JUMP_IF_ABOVE,  /* Without sign. */
    OPERATION_JUMP_IF_WITHIN, /* Unless above. */
};

enum work {
    WORK_SIMPLE,
    WORK_STACK, /* Saves or restores registers. */
    WORK_STORE,
    WORK_LOAD,
    WORK_MULTIPLY,
    WORK_VECTOR, /* Also floating point. */
    WORK_DIVIDE, /* Also square roots. */
    WORK_SERIAL, /* Atomics, fences, repeated string operations: these may take any time. */
    WORK_COUNT
};

struct operation {
    enum operation_kind kind;
    enum work work;
    uint8_t result, base, index; /* The result of an indirect jump or call is REGISTER_PC. */
    uint8_t shift, size;
    bool is_signed;  /* The bytes loaded, or the index of a sum. */
    bool is_address; /* The constant was relative to the instruction. */
    uint64_t constant;
    uint32_t written; /* A bit for each general register that it changes. */
};

#endif
