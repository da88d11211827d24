/* The header of a line table in DWARF 2 to 5. Private to this folder. */
#ifndef COMMON_DWARF_LINE_HEADER_H
#define COMMON_DWARF_LINE_HEADER_H

#include "common/base/cursor.h"

struct line_sections {
    char *name; /* For messages. */
    struct text lines, line_strings, strings;
};

struct line_header {
    uint16_t version;
    bool wide; /* Offsets have 64 bits. */
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    const uint8_t *operand_counts; /* Of standard opcodes, from 1. */
    struct cursor files, program;
};

void line_header_read(struct line_header *header, const struct line_sections *sections,
                      uint64_t offset);

static inline uint64_t read_dwarf_offset(struct cursor *cursor, bool wide, const char *field)
{
    return wide ? cursor_u64(cursor, field) : cursor_u32(cursor, field);
}

#endif
