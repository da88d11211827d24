/* Machine code for x86-64 and AArch64, decoded a function at a time, on first use. */
#ifndef COMMON_BINARY_INSTRUCTIONS_H
#define COMMON_BINARY_INSTRUCTIONS_H

#include "common/binary/functions.h"

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_NOP,     /* Also padding. */
    INSTRUCTION_TRAP,    /* ud2, int3, hlt, brk, udf. */
    INSTRUCTION_INVALID, /* One byte that starts no instruction. */
    /* The rest are branches. */
    INSTRUCTION_CONDITIONAL,
    INSTRUCTION_JUMP,
    INSTRUCTION_INDIRECT_JUMP,
    INSTRUCTION_CALL,
    INSTRUCTION_INDIRECT_CALL,
    INSTRUCTION_RETURN,
    INSTRUCTION_SYSTEM, /* syscall, int, svc: leaves for the kernel, and goes on afterwards. */
};

struct instruction {
    uint64_t address;
    uint64_t target; /* Of a CONDITIONAL, JUMP or CALL; otherwise 0. */
    uint32_t run;    /* Changes after each branch that is always taken, and at each gap. */
    uint16_t opcode; /* Equal for one operation with other operands. Never store it. */
    uint8_t size;
    uint8_t kind; /* An enum instruction_kind. */
};

struct instruction_list {
    const struct instruction *items;
    size_t count;
};

/* By address, through all of the function's ranges. */
struct instruction_list function_instructions(struct function *function);

/* The item of function_instructions that starts at the address, or NULL. */
const struct instruction *function_instruction_at(struct function *function, uint64_t address);
const struct instruction *binary_instruction_at(struct binary *binary, uint64_t address);

/* The instruction that ends where the address starts, such as the call before a return address
 * (which may lie past the function's end), or NULL. */
const struct instruction *binary_instruction_before(struct binary *binary, uint64_t address);

/* Decodes whatever is at the address, also outside functions, as in a linker stub. Nothing is
 * cached. False outside the executable segments. */
bool binary_decode(const struct binary *binary, uint64_t address, struct instruction *instruction);

static inline bool instruction_is_branch(const struct instruction *instruction)
{
    return instruction->kind >= INSTRUCTION_CONDITIONAL;
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
    return instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_INDIRECT_CALL;
}

static inline bool instruction_is_direct_jump(const struct instruction *instruction)
{
    return instruction->kind == INSTRUCTION_CONDITIONAL || instruction->kind == INSTRUCTION_JUMP;
}

/* Whether the next item of the list starts where this one ends. */
static inline bool instruction_is_followed(struct instruction_list list, size_t position)
{
    const struct instruction *instruction = &list.items[position];

    return position + 1 < list.count &&
           instruction[1].address == instruction->address + instruction->size;
}

/* Whether it is a branch that is always taken, and so can only be the last of a range. */
static inline bool instruction_ends_range(const struct instruction *instruction)
{
    return instruction->kind >= INSTRUCTION_JUMP && instruction->kind <= INSTRUCTION_RETURN;
}

/* Whether execution can get from one of a function's instructions to another without a branch. */
static inline bool instructions_run_straight(const struct instruction *first,
                                             const struct instruction *last)
{
    return first <= last && first->run == last->run;
}

#endif
