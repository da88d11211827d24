/* The address and size of each load and store outside SVE. */
#include "filters/softlbr/aarch64/instruction.h"

#define STLR 0x089ffc00
#define STP 0x29000000

static bool is_vector(uint32_t word)
{
    return bits(word, 26, 1);
}

static void set_direction(struct memory_access *access, bool loads)
{
    access->loads = loads;
    access->stores = !loads;
}

/* `indexing` is 1 to add the offset after the access, and 3 to keep the sum, as bits 10 and 11 of
 * a single load have it. */
static void set_offset(struct memory_access *access, int32_t offset, uint32_t indexing)
{
    access->offset = indexing == 1 ? 0 : offset;
    access->update = indexing & 1 ? UPDATE_BY_STEP : UPDATE_NONE;
    access->step = offset;
}

/* The translation's own stores could clear the processor's monitor. So a store-exclusive becomes a
 * plain store, which translate.c allows after a load-exclusive of the same address. */
static enum aarch64_treatment decode_exclusive(struct aarch64_instruction *instruction)
{
    struct memory_access *access = &instruction->access;
    uint32_t word = instruction->word, scale = bits(word, 30, 2);
    bool is_pair = bits(word, 21, 1);

    access->is_exclusive = true;
    access->size = (is_pair ? 2U : 1U) << scale;
    set_direction(access, bits(word, 22, 1));
    instruction->operands = operand_in(word, RT) | (is_pair ? operand_in(word, RT2) : 0);
    if (access->stores)
        instruction->run_as =
            is_pair ? STP | (scale & 1) << 31 | (word & 0x7fff) : STLR | (word & 0xc00003ff);
    return TREAT_ACCESS;
}

static enum aarch64_treatment decode_ordered(struct aarch64_instruction *instruction)
{
    struct memory_access *access = &instruction->access;
    uint32_t word = instruction->word, scale = bits(word, 30, 2);
    bool is_exclusive = !bits(word, 23, 1), swaps = bits(word, 21, 1);

    if (is_exclusive && (!swaps || scale >= 2))
        return decode_exclusive(instruction);
    access->size = 1U << scale;
    instruction->operands = operand_in(word, RT);
    set_direction(access, bits(word, 22, 1));
    if (swaps) { /* cas */
        instruction->operands |= operand_in(word, RS);
        access->loads = access->stores = true;
    }
    if (is_exclusive) { /* casp */
        if ((register_in(word, RT) | register_in(word, RS)) % 2)
            return TREAT_UNSUPPORTED;
        access->size = 8U << scale;
        instruction->operands |= instruction->operands << 1 & ~(1U << ZERO);
    }
    return TREAT_ACCESS;
}

/* ld1 to ld4 and st1 to st4, of whole vectors or of one element each. */
static enum aarch64_treatment decode_structures(struct aarch64_instruction *instruction)
{
    static const uint8_t vector_counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    struct memory_access *access = &instruction->access;
    uint32_t word = instruction->word, scale = bits(word, 14, 2);

    if (bits(word, 24, 1)) {
        scale = scale == 3 ? bits(word, 10, 2) : scale == 2 ? 2 + bits(word, 10, 1) : scale;
        access->size = ((bits(word, 13, 1) << 1 | bits(word, 21, 1)) + 1) << scale;
    } else if (!bits(word, 21, 1)) {
        access->size = vector_counts[bits(word, 12, 4)] * (8U << bits(word, 30, 1));
    }
    set_direction(access, bits(word, 22, 1));
    access->step = (int32_t)access->size;
    if (bits(word, 23, 1))
        access->update = register_in(word, RM) == ZERO ? UPDATE_BY_STEP : UPDATE_BY_INDEX;
    else if (register_in(word, RM))
        return TREAT_UNSUPPORTED;
    return access->size ? TREAT_ACCESS : TREAT_UNSUPPORTED;
}

static enum aarch64_treatment decode_literal(struct aarch64_instruction *instruction)
{
    /* The same loads from a base: of w, x, sw and nothing; of s, d, q and nothing. */
    static const uint32_t loads[2][4] = {{0xb9400000, 0xf9400000, 0xb9800000},
                                         {0xbd400000, 0xfd400000, 0x3dc00000}};
    uint32_t word = instruction->word, form = bits(word, 30, 2);

    if (form == 3)
        return is_vector(word) ? TREAT_UNSUPPORTED : TREAT_SKIP;
    instruction->run_as = loads[is_vector(word)][form] | bits(word, RT, 5);
    instruction->operands = is_vector(word) ? 0 : operand_in(word, RT);
    instruction->access.mode = FROM_LITERAL;
    instruction->access.offset = signed_bits(word, 5, 19) * WORD;
    instruction->access.size = 4U << (is_vector(word) ? form : form & 1);
    instruction->access.loads = true;
    return TREAT_ACCESS;
}

static enum aarch64_treatment decode_pair(struct aarch64_instruction *instruction)
{
    struct memory_access *access = &instruction->access;
    uint32_t word = instruction->word, form = bits(word, 30, 2);
    int32_t each = 4 << (is_vector(word) ? form : form >> 1);

    set_direction(access, bits(word, 22, 1));
    if (form == 3 || (form == 1 && !is_vector(word) && access->stores)) /* stgp */
        return TREAT_UNSUPPORTED;
    access->size = 2 * (uint32_t)each;
    set_offset(access, signed_bits(word, 15, 7) * each, bits(word, 23, 2));
    instruction->operands = is_vector(word) ? 0 : operand_in(word, RT) | operand_in(word, RT2);
    return TREAT_ACCESS;
}

static enum aarch64_treatment decode_atomic(struct aarch64_instruction *instruction)
{
    enum { SWP = 8, LDAPR = 12 };
    uint32_t word = instruction->word, operation = bits(word, 12, 4);

    if (operation > SWP && operation != LDAPR)
        return TREAT_UNSUPPORTED;
    instruction->access.size = 1U << bits(word, 30, 2);
    instruction->access.loads = true;
    instruction->access.stores = operation != LDAPR;
    instruction->operands = operand_in(word, RT) | operand_in(word, RS);
    return TREAT_ACCESS;
}

static enum aarch64_treatment decode_single(struct aarch64_instruction *instruction)
{
    struct memory_access *access = &instruction->access;
    uint32_t word = instruction->word, form = bits(word, 22, 2), scale = bits(word, 30, 2);

    if (is_vector(word))
        scale += form & 2 ? 4 : 0;
    else if (scale == 3 && form == 2)
        return TREAT_SKIP; /* prfm */
    access->size = 1U << scale;
    set_direction(access, is_vector(word) ? form & 1 : form);
    instruction->operands = is_vector(word) ? 0 : operand_in(word, RT);
    if (bits(word, 24, 1) && bits(word, 29, 1)) {
        access->offset = (int32_t)(bits(word, 10, 12) << scale);
    } else if (!bits(word, 21, 1)) {
        set_offset(access, signed_bits(word, 12, 9), bits(word, 10, 2));
    } else {
        access->mode = FROM_INDEX;
        access->extension = bits(word, 13, 3);
        access->shift = bits(word, 12, 1) * scale;
        instruction->operands |= operand_in(word, RM);
    }
    return scale <= 4 ? TREAT_ACCESS : TREAT_UNSUPPORTED;
}

static const struct access_group {
    uint32_t mask, value;
    enum aarch64_treatment (*decode)(struct aarch64_instruction *instruction);
} groups[] = {
    {0x3b000000, 0x39000000, decode_single}, /* With an unsigned offset. */
    {0x3a000000, 0x28000000, decode_pair},
    {0x3b200000, 0x38000000, decode_single}, /* With a signed one. */
    {0x3b200c00, 0x38200800, decode_single}, /* With an index. */
    {0x3f200c00, 0x19000000, decode_single}, /* ldapur, stlur */
    {0x3b000000, 0x18000000, decode_literal},
    {0x3f200c00, 0x38200000, decode_atomic},
    {0x3f000000, 0x08000000, decode_ordered},
    {0xbe000000, 0x0c000000, decode_structures},
};

enum aarch64_treatment decode_access(struct aarch64_instruction *instruction)
{
    uint32_t word = instruction->word;

    instruction->access.base_field = RN;
    for (const struct access_group *group = groups; group < groups + COUNT_OF(groups); group++) {
        if (!matches(word, group->mask, group->value))
            continue;
        enum aarch64_treatment treatment = group->decode(instruction);
        /* The architecture leaves open what happens to a base that is also moved. */
        return instruction->access.update && instruction->operands & operand_in(word, RN)
                   ? TREAT_UNSUPPORTED
                   : treatment;
    }
    return TREAT_UNSUPPORTED;
}
