#include "filters/softlbr/operation.h"

#include "common/base/hash.h"

enum {
    PLACE_FLAGS = 2,
    FIRST_GENERAL_PLACE,
    FIRST_VECTOR_PLACE = FIRST_GENERAL_PLACE + REGISTER_COUNT,
    FIRST_VARIABLE_PLACE = FIRST_VECTOR_PLACE + 32,
};

/* Round figures for the large cores of the last ten years. */
enum {
    MULTIPLY_CYCLES = 3,
    FLOAT_CYCLES = 3,
    DIVIDE_CYCLES = 14,
    ATOMIC_CYCLES = 15,
    MICROCODE_CYCLES = 30,
};

/* Processors track the stack pointer ahead of time, so nothing waits for it. */
static uint8_t place_of_register(ZydisRegister name)
{
    int general = general_register(name);

    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_FLAGS:
        return PLACE_FLAGS;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (uint8_t)(FIRST_VECTOR_PLACE + ZydisRegisterGetId(name));
    default:
        return general < 0 || general == RSP ? PLACE_NONE
                                             : (uint8_t)(FIRST_GENERAL_PLACE + general);
    }
}

/* Locals, globals and members are told apart by how they are addressed. Array elements are not. */
static uint8_t place_of_variable(const struct instruction *instruction,
                                 const ZydisDecodedOperandMem *memory)
{
    uint64_t offset = (uint64_t)memory->disp.value;

    if (memory->index || !offset)
        return PLACE_NONE;
    if (memory->base == ZYDIS_REGISTER_RIP)
        offset += instruction_end(instruction);
    return FIRST_VARIABLE_PLACE +
           hash_word(memory->base, offset) % (PLACE_COUNT - FIRST_VARIABLE_PLACE);
}

/* Places beyond `count` are dropped. */
static void add_place(uint8_t *places, size_t count, uint8_t place)
{
    for (size_t i = 0; i < count && place != PLACE_NONE; i++) {
        if (places[i] <= PLACE_DISCARDED) {
            places[i] = place;
            return;
        }
    }
}

static void add_operand(struct operation *operation, const struct instruction *instruction,
                        const ZydisDecodedOperand *operand)
{
    bool reads =
        operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
    uint8_t place = PLACE_NONE;

    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        place = place_of_register(operand->reg.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        bool computes_only = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
        uint8_t *inputs = computes_only ? operation->sources : operation->address;

        if (reads || computes_only) {
            inputs[0] = place_of_register(operand->mem.base);
            inputs[1] = place_of_register(operand->mem.index);
        }
        if (!computes_only)
            place = place_of_variable(instruction, &operand->mem);
    }
    if (place == PLACE_FLAGS)
        reads = instruction->decoded.cpu_flags->tested;
    if (reads)
        add_place(operation->sources, COUNT_OF(operation->sources), place);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        add_place(operation->results, COUNT_OF(operation->results), place);
}

static uint8_t latency_of(const struct instruction *instruction, enum treatment treatment)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const char *name = ZydisMnemonicGetString(decoded->mnemonic);
    ZydisElementType element = instruction->operands[0].element_type;

    if (treatment == TREAT_INTERPRET)
        return MICROCODE_CYCLES;
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK)
        return ATOMIC_CYCLES;
    if (decoded->meta.category == ZYDIS_CATEGORY_DATAXFER)
        return instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ? 2 : 0;
    if (strstr(name, "div") || strstr(name, "sqrt"))
        return DIVIDE_CYCLES;
    if (strstr(name, "mul") || strstr(name, "madd"))
        return MULTIPLY_CYCLES;
    if (element == ZYDIS_ELEMENT_TYPE_FLOAT32 || element == ZYDIS_ELEMENT_TYPE_FLOAT64 ||
        element == ZYDIS_ELEMENT_TYPE_FLOAT80 || decoded->meta.category == ZYDIS_CATEGORY_CONVERT)
        return FLOAT_CYCLES;
    return 1;
}

/* Such as xor %eax, %eax, which waits for nothing. */
static bool clears_register(const struct instruction *instruction)
{
    const ZydisDecodedOperand *last =
        &instruction->operands[MAX(instruction->decoded.operand_count_visible, 2) - 1];

    return strstr(ZydisMnemonicGetString(instruction->decoded.mnemonic), "xor") &&
           last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER && last[0].reg.value == last[-1].reg.value;
}

struct operation operation_of(const struct instruction *instruction, enum treatment treatment)
{
    struct operation operation = {.results = {PLACE_DISCARDED, PLACE_DISCARDED}};

    if (treatment == TREAT_SKIP || treatment == TREAT_END)
        return operation;
    EACH_OPERAND(operand, instruction)
        add_operand(&operation, instruction, operand);
    if (clears_register(instruction))
        memset(operation.sources, PLACE_NONE, sizeof operation.sources);
    operation.latency = latency_of(instruction, treatment);
    return operation;
}
