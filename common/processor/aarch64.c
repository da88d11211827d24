/* Every AArch64 instruction is one word, and the few that change the flow show in its top bits. */
#include "common/base/array.h"
#include "common/processor/processor.h"

#include <elf.h>
#include <endian.h>

enum { WORD_SIZE = 4 };

static const struct encoding {
    uint32_t mask, value;
    enum instruction_kind kind;
    uint8_t distance_shift, distance_bits; /* The signed distance to the target, in words. */
} encodings[] = {
    {0xfc000000, 0x14000000, INSTRUCTION_JUMP, 0, 26},         /* b */
    {0xfc000000, 0x94000000, INSTRUCTION_CALL, 0, 26},         /* bl */
    {0xff00000e, 0x5400000e, INSTRUCTION_JUMP, 5, 19},         /* b.al, b.nv */
    {0xff000000, 0x54000000, INSTRUCTION_CONDITIONAL, 5, 19},  /* b.cond, bc.cond */
    {0x7e000000, 0x34000000, INSTRUCTION_CONDITIONAL, 5, 19},  /* cbz, cbnz */
    {0x7e000000, 0x36000000, INSTRUCTION_CONDITIONAL, 5, 14},  /* tbz, tbnz */
    {0x7e000000, 0x74000000, INSTRUCTION_CONDITIONAL, 5, 9},   /* cb<cc> */
    {0xfeff0000, 0xd61f0000, INSTRUCTION_INDIRECT_JUMP, 0, 0}, /* br, braa, brab */
    {0xfeff0000, 0xd63f0000, INSTRUCTION_INDIRECT_CALL, 0, 0}, /* blr, blraa, blrab */
    {0xffff0000, 0xd65f0000, INSTRUCTION_RETURN, 0, 0},        /* ret, retaa, retab */
    {0xffc0001f, 0x5500001f, INSTRUCTION_RETURN, 0, 0},        /* retaasppc, retabsppc */
    {0xffff0000, 0xd69f0000, INSTRUCTION_RETURN, 0, 0},        /* eret */
    {0xffe0001c, 0xd4000000, INSTRUCTION_SYSTEM, 0, 0},        /* svc, hvc, smc */
    {0xffe0001f, 0xd4200000, INSTRUCTION_TRAP, 0, 0},          /* brk */
    {0xffe0001f, 0xd4400000, INSTRUCTION_TRAP, 0, 0},          /* hlt */
    {0xffff0000, 0x00000000, INSTRUCTION_TRAP, 0, 0},          /* udf */
    {0xffffffff, 0xd503201f, INSTRUCTION_NOP, 0, 0},           /* nop */
    {0x1f000000, 0x10000000, INSTRUCTION_PLAIN, 0, 0}, /* adr, adrp: the top bits hold an operand */
};

/* The ten top bits tell most other operations apart. */
enum { OPCODE_SHIFT = 22, FIRST_LISTED_OPCODE = 1 << (32 - OPCODE_SHIFT) };

static uint64_t distance_in(uint32_t word, const struct encoding *encoding)
{
    uint64_t sign = UINT64_C(1) << (encoding->distance_bits - 1);
    uint64_t field = (word >> encoding->distance_shift) & (2 * sign - 1);

    return ((field ^ sign) - sign) * WORD_SIZE;
}

static struct instruction decode(struct text code, uint64_t address)
{
    struct instruction instruction = {.address = address, .size = WORD_SIZE};
    uint32_t word;

    if (code.size < WORD_SIZE || address % WORD_SIZE)
        return (struct instruction){.address = address, .size = 1, .kind = INSTRUCTION_INVALID};
    memcpy(&word, code.data, sizeof word);
    word = le32toh(word);
    instruction.opcode = (uint16_t)(word >> OPCODE_SHIFT);
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        if ((word & encodings[i].mask) != encodings[i].value)
            continue;
        instruction.kind = encodings[i].kind;
        instruction.opcode = (uint16_t)(FIRST_LISTED_OPCODE + i);
        if (encodings[i].distance_bits)
            instruction.target = address + distance_in(word, &encodings[i]);
        break;
    }
    return instruction;
}

static enum frame_change frame_change(struct text code, const struct instruction *instruction,
                                      size_t preceding)
{
    uint32_t word = 0;

    (void)preceding;
    memcpy(&word, code.data, MIN(instruction->size, sizeof word));
    word = le32toh(word);
    if ((word & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
        return FRAME_SET_UP;
    return (word & 0xfe407fff) == 0xa8407bfd ? FRAME_TORN_DOWN : FRAME_KEPT; /* ldp x29, x30, sp */
}

const struct processor processor_aarch64 = {EM_AARCH64, decode, operation_aarch64, frame_change};
