#include "filters/softlbr/x86_64/instruction.h"

bool instruction_fetch(struct x86_instruction *instruction, struct snapshot *snapshot,
                       uint64_t address)
{
    size_t size = sizeof instruction->bytes, in_page = PAGE_BYTES - address % PAGE_BYTES;
    ZydisDecoder decoder;

    if (in_page < size && !snapshot_is_executable(snapshot, address + in_page))
        size = in_page;
    if (!snapshot_is_executable(snapshot, address) ||
        !snapshot_read(snapshot, address, instruction->bytes, size))
        return false;
    instruction->address = address;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* Without these extensions, their instructions are the no-ops that they mostly act as. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_CLDEMOTE, ZYAN_FALSE);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, size,
                                               &instruction->decoded, instruction->operands));
}

int general_register(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? (int)(whole - ZYDIS_REGISTER_RAX)
               : -1;
}

const ZydisDecodedOperand *instruction_memory(const struct x86_instruction *instruction)
{
    EACH_OPERAND(operand, instruction)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            return operand;
    return NULL;
}

/* A list of what is allowed, so that an extension unknown today is never run by mistake. */
static bool only_computes(ZydisInstructionCategory category)
{
#define IS(name) [ZYDIS_CATEGORY_##name] = true
    static const bool allowed[ZYDIS_CATEGORY_MAX_VALUE + 1] = {
        IS(ADOX_ADCX),  IS(AES),           IS(AVX),         IS(AVX2),
        IS(AVX512),     IS(AVX512_BITALG), IS(AVX512_VBMI), IS(AVX512_VP2INTERSECT),
        IS(BINARY),     IS(BITBYTE),       IS(BLEND),       IS(BMI1),
        IS(BMI2),       IS(BROADCAST),     IS(CMOV),        IS(COMPRESS),
        IS(CONFLICT),   IS(CONVERT),       IS(DATAXFER),    IS(EXPAND),
        IS(FCMOV),      IS(FLAGOP),        IS(FMA4),        IS(FP16),
        IS(GFNI),       IS(IFMA),          IS(KMASK),       IS(LOGICAL),
        IS(LOGICAL_FP), IS(LZCNT),         IS(MMX),         IS(PCLMULQDQ),
        IS(ROTATE),     IS(SEMAPHORE),     IS(SETCC),       IS(SHA),
        IS(SHIFT),      IS(SSE),           IS(STTNI),       IS(TBM),
        IS(VAES),       IS(VBMI2),         IS(VEX),         IS(VFMA),
        IS(VPCLMULQDQ), IS(X87_ALU),       IS(XOP),
    };
#undef IS
    return allowed[category];
}

static bool is_private_register(ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_TMM:
    case ZYDIS_REGCLASS_IP:
    case ZYDIS_REGCLASS_SEGMENT:
    case ZYDIS_REGCLASS_TABLE:
    case ZYDIS_REGCLASS_TEST:
    case ZYDIS_REGCLASS_CONTROL:
    case ZYDIS_REGCLASS_DEBUG:
    case ZYDIS_REGCLASS_BOUND:
        return false;
    default:
        return true;
    }
}

/* Whether redirecting the ModRM operand redirects every byte that the instruction touches. */
static bool is_plain_access(const struct x86_instruction *instruction,
                            const ZydisDecodedOperand *operand)
{
    return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
           operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM && operand->size >= 8 &&
           operand->size <= 8 * 128 && operand == instruction_memory(instruction);
}

static enum treatment copy_if_contained(const struct x86_instruction *instruction)
{
    EACH_OPERAND(operand, instruction) {
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            !is_private_register(operand->reg.value))
            return TREAT_END;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !is_plain_access(instruction, operand))
            return TREAT_END;
    }
    return TREAT_COPY;
}

static enum treatment if_near(const struct x86_instruction *instruction, enum treatment treatment)
{
    ZydisBranchType type = instruction->decoded.meta.branch_type;
    bool near = type == ZYDIS_BRANCH_TYPE_SHORT || type == ZYDIS_BRANCH_TYPE_NEAR;

    return near && instruction->decoded.operand_width == 64 ? treatment : TREAT_END;
}

static enum treatment if_whole_word(const struct x86_instruction *instruction,
                                    enum treatment treatment)
{
    const ZydisDecodedOperand *operand = &instruction->operands[0];

    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && general_register(operand->reg.value) < 0)
        return TREAT_END;
    return instruction->decoded.operand_width == 64 ? treatment : TREAT_END;
}

static enum treatment treatment_of_category(const struct x86_instruction *instruction)
{
    ZydisInstructionCategory category = instruction->decoded.meta.category;

    switch (category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
        return TREAT_SKIP;
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_GATHER:
    case ZYDIS_CATEGORY_SCATTER:
        return TREAT_INTERPRET;
    case ZYDIS_CATEGORY_COND_BR:
        return if_near(instruction, TREAT_CONDITIONAL);
    case ZYDIS_CATEGORY_UNCOND_BR:
        return if_near(instruction, TREAT_JUMP);
    case ZYDIS_CATEGORY_CALL:
        return if_near(instruction, TREAT_CALL);
    case ZYDIS_CATEGORY_RET:
        return instruction->decoded.operand_count_visible ? TREAT_END
                                                          : if_near(instruction, TREAT_RETURN);
    default:
        return only_computes(category) ? copy_if_contained(instruction) : TREAT_END;
    }
}

enum treatment instruction_treatment(const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;

    if (instruction->decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
        return TREAT_END;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
        return TREAT_SKIP;
    case ZYDIS_MNEMONIC_SYSCALL:
        return TREAT_SYSTEM_CALL;
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
        return TREAT_INTERPRET;
    case ZYDIS_MNEMONIC_LEA:
        return TREAT_ADDRESS;
    case ZYDIS_MNEMONIC_PUSH:
        return if_whole_word(instruction, TREAT_PUSH);
    case ZYDIS_MNEMONIC_POP:
        return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER
                   ? if_whole_word(instruction, TREAT_POP)
                   : TREAT_END;
    case ZYDIS_MNEMONIC_LEAVE:
        return instruction->decoded.operand_width == 64 ? TREAT_LEAVE : TREAT_END;
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        /* A bit number in a register reaches beyond the operand. */
        if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
            return TREAT_INTERPRET;
        return copy_if_contained(instruction);
    default:
        return treatment_of_category(instruction);
    }
}
