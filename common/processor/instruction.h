/* A decoded instruction, in the same terms for every processor. */
#ifndef COMMON_PROCESSOR_INSTRUCTION_H
#define COMMON_PROCESSOR_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_NOP,          /* Also padding. */
    INSTRUCTION_CALL_PADDING, /* The rest of a call that the kernel may have shortened. */
    INSTRUCTION_TRAP,         /* ud2, int3, hlt, brk, udf. */
    INSTRUCTION_INVALID,      /* One byte that starts no instruction. */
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
