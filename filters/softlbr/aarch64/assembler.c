#include "filters/softlbr/aarch64/assembler.h"

#include "filters/softlbr/aarch64/instruction.h"

#define LDR 0xf9400000
#define STR 0xf9000000
#define MOVZ 0xd2800000
#define MOVK 0xf2800000
#define MOV 0xaa0003e0
#define ADD 0x8b000000
#define ADD_IMMEDIATE 0x91000000
#define SUB_IMMEDIATE 0xd1000000
#define B 0x14000000
#define BL 0x94000000

void put_word(struct word_assembler *out, uint32_t word)
{
    *out->next++ = word;
}

static void put_transfer(struct word_assembler *out, uint32_t opcode, int number, const void *field)
{
    uint32_t offset = (uint32_t)((const char *)field - (const char *)out->machine);

    put_word(out, opcode | offset / 8 << 10 | STACK_POINTER << RN | number);
}

void put_load(struct word_assembler *out, int to, const void *field)
{
    put_transfer(out, LDR, to, field);
}

void put_store(struct word_assembler *out, const void *field, int from)
{
    put_transfer(out, STR, from, field);
}

void put_constant(struct word_assembler *out, int to, uint64_t value)
{
    put_word(out, MOVZ | (uint32_t)(uint16_t)value << 5 | to);
    for (uint32_t part = 1; value >>= 16; part++)
        if ((uint16_t)value)
            put_word(out, MOVK | part << 21 | (uint32_t)(uint16_t)value << 5 | to);
}

void put_move(struct word_assembler *out, int to, int from)
{
    if (to != from)
        put_word(out, MOV | from << RM | to);
}

void put_add_offset(struct word_assembler *out, int to, int from, int32_t offset)
{
    uint32_t opcode = offset < 0 ? SUB_IMMEDIATE : ADD_IMMEDIATE, size = (uint32_t)abs(offset);

    if (offset || to != from)
        put_word(out, opcode | bits(size, 0, 12) << 10 | from << RN | to);
    if (size >> 12)
        put_word(out, opcode | 1 << 22 | size >> 12 << 10 | to << RN | to);
}

void put_add(struct word_assembler *out, int to, int left, int right)
{
    put_word(out, ADD | right << RM | left << RN | to);
}

static void put_branch(struct word_assembler *out, uint32_t opcode, const uint8_t *label)
{
    const uint32_t *routine = (const uint32_t *)machine_routine(out->machine, label);

    put_word(out, opcode | bits((uint32_t)(routine - out->next), 0, 26));
}

void put_call(struct word_assembler *out, const uint8_t *label)
{
    put_branch(out, BL, label);
}

void put_jump(struct word_assembler *out, const uint8_t *label)
{
    put_branch(out, B, label);
}

uint32_t *put_forward(struct word_assembler *out, uint32_t branch)
{
    put_word(out, branch);
    return out->next - 1;
}

void land(const struct word_assembler *out, uint32_t *branch)
{
    *branch |= (uint32_t)(out->next - branch) << 5;
}
