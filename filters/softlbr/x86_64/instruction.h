/* Decoding, and the decision on how an instruction can be run away from its program. */
#ifndef FILTERS_SOFTLBR_X86_64_INSTRUCTION_H
#define FILTERS_SOFTLBR_X86_64_INSTRUCTION_H

#include "filters/softlbr/emulator/snapshot.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    ARITHMETIC_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
                       ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF,
};

enum treatment {
    TREAT_END, /* It is privileged, has no repeatable result, or is unknown. */
    TREAT_SYSTEM_CALL,
    TREAT_SKIP,      /* It changes no register and no memory. */
    TREAT_COPY,      /* It can run as it is, but for one memory operand. */
    TREAT_INTERPRET, /* See interpret.c. */
    TREAT_ADDRESS,   /* lea */
    TREAT_PUSH,
    TREAT_POP,
    TREAT_LEAVE,
    TREAT_CONDITIONAL,
    TREAT_JUMP,
    TREAT_CALL,
    TREAT_RETURN,
};

struct x86_instruction {
    uint64_t address;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

#define EACH_OPERAND(operand, instruction)                                                         \
    for (const ZydisDecodedOperand *(operand) = (instruction)->operands;                           \
         (operand) < (instruction)->operands + (instruction)->decoded.operand_count; (operand)++)

/* False if there is no instruction at the address that the program could run. */
bool instruction_fetch(struct x86_instruction *instruction, struct snapshot *snapshot,
                       uint64_t address);

enum treatment instruction_treatment(const struct x86_instruction *instruction);

/* The first memory operand, or NULL. */
const ZydisDecodedOperand *instruction_memory(const struct x86_instruction *instruction);

static inline uint64_t instruction_end(const struct x86_instruction *instruction)
{
    return instruction->address + instruction->decoded.length;
}

/* Whether its translation notes an address in the machine's accesses. */
static inline bool instruction_notes_access(const struct x86_instruction *instruction,
                                            enum treatment treatment)
{
    if (treatment == TREAT_COPY)
        return instruction_memory(instruction);
    return (treatment == TREAT_PUSH || treatment == TREAT_JUMP || treatment == TREAT_CALL) &&
           instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
}

struct modelled_instruction instruction_model(const struct x86_instruction *instruction,
                                              enum treatment treatment);

/* 0 to 15 for any part of a general register, else -1. */
int general_register(ZydisRegister name);

#endif
