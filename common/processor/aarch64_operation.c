/* Only the few encodings that compilers use to reach a jump table are told in full. */
#include "common/base/array.h"
#include "common/processor/processor.h"

#include <endian.h>

enum { STACK_OR_ZERO = 31, CONDITION_HI = 8, CONDITION_LS = 9 };

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static uint8_t register_at(uint32_t word, unsigned lowest)
{
    return (uint8_t)bits(word, lowest, 5);
}

static uint64_t relative_address(uint32_t word, uint64_t address)
{
    uint64_t sign = 1 << 20;
    uint64_t distance = ((bits(word, 5, 19) << 2 | bits(word, 29, 2)) ^ sign) - sign;

    return bits(word, 31, 1) ? (address & ~UINT64_C(0xfff)) + (distance << 12) : address + distance;
}

static bool describe_sum(struct operation *operation, uint32_t word, uint64_t address)
{
    if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
        operation->is_address = true;
        operation->constant = relative_address(word, address);
    } else if ((word & 0xff800000) == 0x91000000) { /* add, immediate */
        operation->base = register_at(word, 5);
        operation->constant = bits(word, 10, 12) << (12 * bits(word, 22, 1));
    } else if ((word & 0x7fe0ffe0) == 0x2a0003e0) { /* mov */
        operation->base = register_at(word, 16);
    } else if ((word & 0xffc00000) == 0x8b000000) { /* add, shifted or extended register */
        bool extends = bits(word, 21, 1);

        operation->base = register_at(word, 5);
        operation->index = register_at(word, 16);
        operation->shift = (uint8_t)bits(word, 10, extends ? 3 : 6);
        operation->is_signed = extends && bits(word, 15, 1);
    } else if ((word & 0xfefffc1f) == 0xd61f0000 || (word & 0xfffffc1f) == 0xd63f0000) {
        operation->result = REGISTER_PC; /* br, blr */
        operation->base = register_at(word, 5);
    } else {
        return false;
    }
    return true;
}

static bool describe_load(struct operation *operation, uint32_t word)
{
    unsigned log_size = bits(word, 30, 2);

    if (!bits(word, 22, 2))
        return false;
    if ((word & 0x3f200c00) == 0x38200800) { /* Register offset. */
        operation->index = register_at(word, 16);
        operation->shift = (uint8_t)(bits(word, 12, 1) * log_size);
    } else if ((word & 0x3f000000) == 0x39000000) { /* Unsigned offset. */
        operation->constant = bits(word, 10, 12) << log_size;
    } else {
        return false;
    }
    operation->base = register_at(word, 5);
    operation->size = (uint8_t)(1 << log_size);
    operation->is_signed = bits(word, 23, 1);
    return true;
}

static enum operation_kind describe(struct operation *operation, uint32_t word, uint64_t address)
{
    if (describe_sum(operation, word, address))
        return OPERATION_SUM;
    if (describe_load(operation, word))
        return OPERATION_LOAD;
    if ((word & 0x7fc0001f) == 0x7100001f) { /* cmp, immediate */
        operation->constant = bits(word, 10, 12);
        return OPERATION_COMPARE;
    }
    if ((word & 0x7fbf8000) == 0x12000000) { /* and, with the lowest bits */
        operation->constant = (UINT64_C(2) << bits(word, 10, 5)) - 1;
        return OPERATION_MASK;
    }
    if ((word & 0xff00000f) == (0x54000000 | CONDITION_HI))
        return OPERATION_JUMP_IF_ABOVE;
    if ((word & 0xff00000f) == (0x54000000 | CONDITION_LS))
        return OPERATION_JUMP_IF_WITHIN;
    return OPERATION_OTHER;
}

static bool is_memory_access(uint32_t word)
{
    return (word & 0x0a000000) == 0x08000000;
}

static bool is_pair(uint32_t word)
{
    return (word & 0x3a000000) == 0x28000000;
}

/* For a memory access. */
static bool is_load(uint32_t word)
{
    return bits(word, 22, 1) || ((word & 0x3c000000) == 0x38000000 && bits(word, 23, 1));
}

static enum work work_of(uint32_t word)
{
    if ((word & 0x3f000000) == 0x08000000 || /* Exclusive and ordered accesses. */
        (word & 0x3b200c00) == 0x38200000 || /* Atomics. */
        (word & 0xfffff09f) == 0xd503309f)   /* Barriers. */
        return WORK_SERIAL;
    if (is_pair(word) && register_at(word, 5) == STACK_OR_ZERO)
        return WORK_STACK;
    if (is_memory_access(word))
        return is_load(word) ? WORK_LOAD : WORK_STORE;
    if ((word & 0x7fe0f800) == 0x1ac00800 || /* sdiv, udiv */
        (word & 0xff20fc00) == 0x1e201800 || /* fdiv */
        (word & 0xff3ffc00) == 0x1e21c000)   /* fsqrt */
        return WORK_DIVIDE;
    if ((word & 0x0e000000) == 0x0e000000 || (word & 0x1e000000) == 0x04000000)
        return WORK_VECTOR;
    return (word & 0x1f000000) == 0x1b000000 ? WORK_MULTIPLY : WORK_SIMPLE;
}

static uint32_t written_by(uint32_t word)
{
    uint32_t first = 1U << register_at(word, 0), second = 1U << register_at(word, 10);

    if (is_memory_access(word))
        return bits(word, 26, 1) || !is_load(word) ? 0 : first | (is_pair(word) ? second : 0);
    if ((word & 0x1fe00000) == 0x1a400000) /* ccmp holds flags there. */
        return 0;
    return (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000 ? first : 0;
}

struct operation operation_aarch64(struct text code, uint64_t address)
{
    struct operation operation = {.base = REGISTER_NONE, .index = REGISTER_NONE};
    uint32_t word;

    if (code.size < sizeof word)
        return operation;
    memcpy(&word, code.data, sizeof word);
    word = le32toh(word);
    operation.result = register_at(word, 0);
    operation.kind = describe(&operation, word, address);
    operation.work = work_of(word);
    operation.written = written_by(word);
    return operation;
}
