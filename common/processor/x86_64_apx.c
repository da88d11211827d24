#include "common/processor/x86_64_apx.h"

#include <sys/param.h>

enum { REX = 0x40, REX2 = 0xd5, EVEX = 0x62, ESCAPE = 0x0f, MAP_PROMOTED = 4 };

static size_t count_legacy_prefixes(struct text code)
{
    static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    size_t count = 0;

    while (count < code.size && memchr(prefixes, code.data[count], sizeof prefixes - 1))
        count++;
    return count;
}

bool rex2_as_rex(struct text code, char older[X86_MAX_SIZE], size_t *size, bool *shorter)
{
    code.size = MIN(code.size, X86_MAX_SIZE);

    size_t at = count_legacy_prefixes(code);

    if (code.size < at + 3 || (uint8_t)code.data[at] != REX2)
        return false;

    /* From the top: the opcode map, the fifth bits of three registers, and the bits of REX. */
    uint8_t payload = (uint8_t)code.data[at + 1];
    char *end = mempcpy(older, code.data, at);

    *shorter = !(payload & 0x80);
    *end++ = (char)(REX | (payload & 0x0f));
    if (!*shorter)
        *end++ = ESCAPE;
    *size = (size_t)((char *)mempcpy(end, code.data + at + 2, code.size - at - 2) - older);
    return true;
}

/* Of the ModRM byte with the SIB byte and displacement that it calls for. */
static size_t operand_size(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, base = modrm & 7;
    bool has_sib = mode != 3 && base == 4;

    if (mode == 0)
        return 1 + (size_t)has_sib + ((has_sib ? sib & 7U : base) == 5 ? 4 : 0);
    return 1 + (size_t)has_sib + (mode == 1 ? 1 : mode == 2 ? 4 : 0);
}

static bool is_among(uint8_t opcode, const char *opcodes)
{
    return opcode && strchr(opcodes, opcode);
}

/* `bytes` starts at the prefix, which is followed by three bytes, the opcode and ModRM. */
static size_t immediate_size(const uint8_t *bytes)
{
    unsigned map = bytes[1] & 7;
    uint8_t opcode = bytes[4];
    bool is_test = (bytes[5] >> 3 & 7) < 2, is_16_bit = (bytes[2] & 0x83) == 1;

    if (map != MAP_PROMOTED)
        return map == 7
                   ? 4
                   : map == 3 || (map == 1 && is_among(opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6"));
    if (opcode == 0x69 || opcode == 0x81 || (opcode == 0xf7 && is_test))
        return is_16_bit ? 2 : 4;
    return is_among(opcode, "\x24\x2c\x6b\x80\x83\xc0\xc1") || (opcode == 0xf6 && is_test);
}

size_t evex_size(struct text code)
{
    enum { MODRM_AT = 5 };
    size_t at = count_legacy_prefixes(code);
    const uint8_t *bytes = (const uint8_t *)code.data + at;

    if (code.size <= at + MODRM_AT || bytes[0] != EVEX || !(bytes[1] & 7))
        return 0;

    uint8_t sib = code.size > at + MODRM_AT + 1 ? bytes[MODRM_AT + 1] : 0;
    size_t size = at + MODRM_AT + operand_size(bytes[MODRM_AT], sib) + immediate_size(bytes);

    return size <= MIN(code.size, X86_MAX_SIZE) ? size : 0;
}
