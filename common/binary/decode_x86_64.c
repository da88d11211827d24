#include "common/binary/decode.h"

#include <Zydis/Decoder.h>

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
    bool direct = decoded->raw.imm[0].is_relative;

    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return direct ? INSTRUCTION_CALL : INSTRUCTION_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return direct ? INSTRUCTION_JUMP : INSTRUCTION_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSRET:
    case ZYDIS_MNEMONIC_SYSEXIT:
        return INSTRUCTION_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
        return INSTRUCTION_SYSTEM;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
        return INSTRUCTION_TRAP;
    case ZYDIS_MNEMONIC_NOP:
        return INSTRUCTION_NOP;
    default:
        return direct ? INSTRUCTION_CONDITIONAL : INSTRUCTION_PLAIN;
    }
}

struct instruction decode_x86_64(struct text code, uint64_t address)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code.data, code.size, &decoded)))
        return (struct instruction){.address = address, .size = 1, .kind = INSTRUCTION_INVALID};

    struct instruction instruction = {.address = address,
                                      .opcode = (uint16_t)decoded.mnemonic,
                                      .size = decoded.length,
                                      .kind = kind_of(&decoded)};

    if (decoded.raw.imm[0].is_relative)
        instruction.target = address + decoded.length + decoded.raw.imm[0].value.u;
    return instruction;
}
