/* Describes an instruction to the cycle model. */
#include "filters/softlbr/x86_64/instruction.h"

enum {
    MODEL_FLAGS = 2,
    MODEL_FIRST_GENERAL,
    MODEL_FIRST_VECTOR = MODEL_FIRST_GENERAL + REGISTER_COUNT,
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
static uint8_t model_register(ZydisRegister name)
{
    int general = general_register(name);

    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_FLAGS:
        return MODEL_FLAGS;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (uint8_t)(MODEL_FIRST_VECTOR + ZydisRegisterGetId(name));
    default:
        return general < 0 || general == RSP ? MODEL_NONE
                                             : (uint8_t)(MODEL_FIRST_GENERAL + general);
    }
}

/* Registers beyond `count` are dropped. */
static void add_register(uint8_t *numbers, size_t count, uint8_t number)
{
    for (size_t i = 0; i < count && number != MODEL_NONE; i++) {
        if (numbers[i] <= MODEL_DISCARDED) {
            numbers[i] = number;
            return;
        }
    }
}

static void add_operand(struct modelled_instruction *model,
                        const struct x86_instruction *instruction,
                        const ZydisDecodedOperand *operand)
{
    bool reads =
        operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
    uint8_t number = MODEL_NONE;

    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        number = model_register(operand->reg.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        bool computes_only = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
        uint8_t *inputs = computes_only ? model->sources : model->address;

        inputs[0] = model_register(operand->mem.base);
        inputs[1] = model_register(operand->mem.index);
    }
    if (number == MODEL_FLAGS)
        reads = instruction->decoded.cpu_flags->tested;
    if (reads)
        add_register(model->sources, COUNT_OF(model->sources), number);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        add_register(model->results, COUNT_OF(model->results), number);
}

static uint8_t latency_of(const struct x86_instruction *instruction, enum treatment treatment)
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
static bool clears_register(const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *last =
        &instruction->operands[MAX(instruction->decoded.operand_count_visible, 2) - 1];

    return strstr(ZydisMnemonicGetString(instruction->decoded.mnemonic), "xor") &&
           last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER && last[0].reg.value == last[-1].reg.value;
}

struct modelled_instruction instruction_model(const struct x86_instruction *instruction,
                                              enum treatment treatment)
{
    struct modelled_instruction model = {.results = {MODEL_DISCARDED, MODEL_DISCARDED},
                                         .length = instruction->decoded.length};

    if (treatment == TREAT_SKIP || treatment == TREAT_END || treatment == TREAT_SYSTEM_CALL)
        return model;
    EACH_OPERAND(operand, instruction)
        add_operand(&model, instruction, operand);
    if (clears_register(instruction))
        memset(model.sources, MODEL_NONE, sizeof model.sources);
    if (instruction_notes_access(instruction, treatment)) {
        model.stores = instruction_memory(instruction)->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        model.loads = !model.stores ||
                      instruction_memory(instruction)->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    }
    model.latency = latency_of(instruction, treatment);
    return model;
}
