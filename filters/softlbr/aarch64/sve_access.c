/* The address and size of SVE's contiguous loads and stores. The size takes in inactive elements
 * too. Gathers, scatters and loads that tolerate faults are unsupported. */
#include "filters/softlbr/aarch64/instruction.h"

enum { EXTENSION_NONE = 3 };

/* The logarithms of an element's size in memory and in the register. */
struct element_scales {
    uint32_t memory, vector;
};

/* For a load's dtype field, in which a seeming truncation means an extension with sign. */
static struct element_scales loaded_scales(uint32_t high, uint32_t low)
{
    return high <= low ? (struct element_scales){high, low}
                       : (struct element_scales){3 - high, 3 - low};
}

static enum aarch64_treatment at_offset(struct aarch64_instruction *instruction, uint32_t size,
                                        int32_t multiple)
{
    instruction->access.size = size;
    instruction->access.offset = multiple * (int32_t)size;
    return TREAT_ACCESS;
}

static enum aarch64_treatment contiguous(struct aarch64_instruction *instruction, uint32_t size,
                                         uint32_t scale)
{
    uint32_t word = instruction->word;

    if (bits(word, 13, 1) && bits(word, 15, 1))
        return at_offset(instruction, size, signed_bits(word, 16, 4));
    instruction->access.mode = FROM_INDEX;
    instruction->access.extension = EXTENSION_NONE;
    instruction->access.shift = scale;
    instruction->operands = operand_in(word, RM);
    return at_offset(instruction, size, 0);
}

static enum aarch64_treatment one_vector(struct aarch64_instruction *instruction, uint32_t length,
                                         struct element_scales scales)
{
    return contiguous(instruction, length >> (scales.vector - scales.memory), scales.memory);
}

enum aarch64_treatment decode_sve_access(struct aarch64_instruction *instruction,
                                         uint32_t vector_length)
{
    uint32_t word = instruction->word, high = bits(word, 23, 2), low = bits(word, 21, 2);
    bool stores = bits(word, 29, 2) == 3;

    instruction->access =
        (struct memory_access){.base_field = RN, .loads = !stores, .stores = stores};
    if (!vector_length)
        return TREAT_TRAP;
    if (matches(word, 0xffc0a000, 0x85800000) || matches(word, 0xffc0a000, 0xe5800000))
        return at_offset(instruction, bits(word, 14, 1) ? vector_length : vector_length / 8,
                         signed_bits(word, 16, 6) * 8 + (int32_t)bits(word, 10, 3)); /* ldr, str */
    if (matches(word, 0xfe10e000, 0xa400a000) || matches(word, 0xfe00e000, 0xa4004000))
        return one_vector(instruction, vector_length, loaded_scales(high, low)); /* ld1 */
    if ((matches(word, 0xfe10e000, 0xe400e000) || matches(word, 0xfe00e000, 0xe4004000)) &&
        high <= low)
        return one_vector(instruction, vector_length, (struct element_scales){high, low}); /* st1 */
    if (matches(word, 0xfe10e000, 0xa400e000) || matches(word, 0xfe00e000, 0xa400c000) ||
        matches(word, 0xfe10e000, 0xe410e000) || matches(word, 0xfe00e000, 0xe4006000))
        return contiguous(instruction, (low + 1) * vector_length, high); /* ldnt1, ld2 to st4 */
    if (matches(word, 0xfe408000, 0x84408000))
        return at_offset(instruction, 1U << loaded_scales(high, bits(word, 13, 2)).memory,
                         (int32_t)bits(word, 16, 6)); /* ld1r */
    if (matches(word, 0xfe70e000, 0xa4002000))
        return at_offset(instruction, 16, signed_bits(word, 16, 4)); /* ld1rq */
    if (matches(word, 0xffc08010, 0x85c00000) || matches(word, 0xfe60e010, 0x8400c000))
        return TREAT_SKIP; /* prfb and its kin */
    return TREAT_UNSUPPORTED;
}
