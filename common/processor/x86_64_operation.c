#include "common/base/array.h"
#include "common/processor/processor.h"

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    uint64_t next; /* The address after it. */
};

static uint8_t register_number(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? (uint8_t)ZydisRegisterGetId(whole)
                                                                : REGISTER_NONE;
}

static uint8_t operand_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_number(operand->reg.value)
                                                        : REGISTER_NONE;
}

/* Describes `result = source`. */
static void assign(struct operation *operation, uint8_t result, const ZydisDecodedOperand *source,
                   uint64_t next)
{
    if (result == REGISTER_NONE)
        return;
    operation->kind = OPERATION_SUM;
    operation->result = result;
    operation->base = operand_register(source);
    if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        operation->constant = source->imm.value.u;
    if (source->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return;
    if (source->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
        operation->kind = OPERATION_LOAD;
    operation->size = (uint8_t)(source->size / 8);
    operation->base = register_number(source->mem.base);
    operation->index = register_number(source->mem.index);
    operation->shift = source->mem.scale ? (uint8_t)__builtin_ctz(source->mem.scale) : 0;
    operation->is_address = source->mem.base == ZYDIS_REGISTER_RIP;
    operation->constant = (uint64_t)source->mem.disp.value + (operation->is_address ? next : 0);
}

static void describe(struct operation *operation, const struct decoded *decoded)
{
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;

    switch (mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_CALL:
        assign(operation, REGISTER_PC, first, decoded->next);
        break;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_LEA:
        assign(operation, operand_register(first), second, decoded->next);
        operation->is_signed = mnemonic == ZYDIS_MNEMONIC_MOVSX;
        break;
    case ZYDIS_MNEMONIC_ADD:
        if (second->type != ZYDIS_OPERAND_TYPE_MEMORY) {
            assign(operation, operand_register(first), second, decoded->next);
            operation->index = operand_register(first);
        }
        break;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_AND:
        if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            operation->kind = mnemonic == ZYDIS_MNEMONIC_CMP ? OPERATION_COMPARE : OPERATION_MASK;
            operation->constant = second->imm.value.u;
        }
        break;
    case ZYDIS_MNEMONIC_JNBE:
        operation->kind = OPERATION_JUMP_IF_ABOVE;
        break;
    case ZYDIS_MNEMONIC_JBE:
        operation->kind = OPERATION_JUMP_IF_WITHIN;
        break;
    default:
        break;
    }
}

static bool is_serial(const ZydisDecodedInstruction *instruction, bool touches_memory)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
        return true;
    case ZYDIS_MNEMONIC_XCHG:
        return touches_memory;
    default:
        return instruction->attributes & (ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_REP |
                                          ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    }
}

static enum work work_of(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const char *name = ZydisMnemonicGetString(instruction->mnemonic);
    bool loads = false, stores = false, vector = false;

    for (size_t i = 0; i < instruction->operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            vector |= operand_register(operand) == REGISTER_NONE;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            loads |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
            stores |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        }
    }
    if (is_serial(instruction, loads))
        return WORK_SERIAL;
    if (strstr(name, "div") || strstr(name, "sqrt"))
        return WORK_DIVIDE;
    if (loads || stores)
        return loads ? WORK_LOAD : WORK_STORE;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSH || instruction->mnemonic == ZYDIS_MNEMONIC_POP)
        return WORK_STACK;
    if (vector)
        return WORK_VECTOR;
    return strstr(name, "mul") ? WORK_MULTIPLY : WORK_SIMPLE;
}

struct operation operation_x86_64(struct text code, uint64_t address)
{
    struct operation operation = {.base = REGISTER_NONE, .index = REGISTER_NONE};
    struct decoded decoded;
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &decoded.instruction,
                                           decoded.operands))) {
        operation.written = UINT32_MAX; /* It may be one that Zydis does not know yet. */
        return operation;
    }
    decoded.next = address + decoded.instruction.length;
    for (size_t i = 0; i < decoded.instruction.operand_count; i++) {
        uint8_t number = operand_register(&decoded.operands[i]);

        if (number != REGISTER_NONE &&
            decoded.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            operation.written |= 1U << number;
    }
    describe(&operation, &decoded);
    operation.work = work_of(&decoded);
    return operation;
}
