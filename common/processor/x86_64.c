#include "common/base/array.h"
#include "common/processor/processor.h"
#include "common/processor/x86_64_apx.h"

#include <Zydis/Decoder.h>
#include <elf.h>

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

static struct instruction decode_known(struct text code, uint64_t address)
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

static struct instruction decode(struct text code, uint64_t address)
{
    enum { JMPABS_SIZE = 11 };
    struct instruction instruction = decode_known(code, address);
    char older[X86_MAX_SIZE];
    size_t size;
    bool shorter;

    if (instruction.kind != INSTRUCTION_INVALID)
        return instruction;
    if (code.size >= JMPABS_SIZE && memcmp(code.data, "\xd5\x00\xa1", 3) == 0)
        return (struct instruction){address, .size = JMPABS_SIZE,
                                    .kind = INSTRUCTION_INDIRECT_JUMP};
    if (rex2_as_rex(code, older, &size, &shorter)) {
        instruction = decode_known((struct text){older, size}, address + shorter);
        instruction.address = address;
        instruction.size += shorter && instruction.kind != INSTRUCTION_INVALID;
    } else if ((size = evex_size(code))) {
        instruction =
            (struct instruction){address, .size = (uint8_t)size, .kind = INSTRUCTION_PLAIN};
    }
    return instruction;
}

/* APX marks a push and its pop as a pair with this prefix. */
#define PAIRED "\xd5\x08"

static bool moves_stack(struct text bytes)
{
    text_take_prefix(&bytes, "\x41");

    bool pushes = bytes.size == 1 && (bytes.data[0] & 0xf8) == 0x50;

    return pushes || text_take_prefix(&bytes, "\x48\x83\xec") ||
           text_take_prefix(&bytes, "\x48\x81\xec");
}

/* Without frame pointers, %rbp may be set to a local array, but not right after its own push. */
static bool follows_push(const char *code, const struct instruction *instruction, size_t preceding)
{
    enum { LONGEST_PROLOGUE = 32 }; /* How far a compiler may move the two apart. */

    for (size_t back = 1; back <= MIN(preceding, LONGEST_PROLOGUE); back++) {
        size_t size = (instruction - back)->size;
        struct text bytes = {code -= size, size};

        text_take_prefix(&bytes, PAIRED);
        if (moves_stack(bytes))
            return text_is(bytes, "\x55");
    }
    return false;
}

static enum frame_change frame_change(struct text code, const struct instruction *instruction,
                                      size_t preceding)
{
    code.size = instruction->size;
    text_take_prefix(&code, PAIRED);
    if (text_is(code, "\x5d") || text_is(code, "\xc9")) /* pop %rbp, leave */
        return FRAME_TORN_DOWN;
    if (text_is(code, "\x48\x89\xe5") || text_is(code, "\x48\x8b\xec")) /* mov %rsp, %rbp */
        return follows_push(code.data, instruction, preceding) ? FRAME_SET_UP : FRAME_KEPT;
    return FRAME_KEPT;
}

const struct processor processor_x86_64 = {EM_X86_64, decode, operation_x86_64, frame_change};
