#include "common/dwarf/line_header.h"

#include <dwarf.h>

static void read_parameters(struct line_header *header)
{
    struct cursor *cursor = &header->files;

    header->instruction_size = cursor_u8(cursor, "the instruction size");
    cursor_bytes(cursor, header->version >= 4 ? 2 : 1, "the defaults");
    header->line_base = (int8_t)cursor_u8(cursor, "the line base");
    header->line_range = cursor_u8(cursor, "the line range");
    header->opcode_base = cursor_u8(cursor, "the opcode base");
    if (!header->line_range || !header->opcode_base)
        cursor_fail(cursor, "the line table's header is damaged");
    header->operand_counts = cursor_bytes(cursor, header->opcode_base - 1U, "the opcode list");
}

void line_header_read(struct line_header *header, const struct line_sections *sections,
                      uint64_t offset)
{
    struct cursor section = cursor_over(sections->name, sections->lines.data, sections->lines.size);
    struct cursor *cursor = &header->program;

    cursor_seek(&section, offset, "a unit's line table");

    uint64_t size = cursor_u32(&section, "the line table's size");

    header->wide = size == DWARF3_LENGTH_64_BIT;
    if (header->wide)
        size = cursor_u64(&section, "the line table's size");
    *cursor = cursor_take(&section, size, "the line table");
    header->version = cursor_u16(cursor, "the version");
    if (header->version < 2 || header->version > 5)
        cursor_fail(cursor, "line tables of DWARF %u are not supported; build with -gdwarf-5",
                    header->version);
    if (header->version >= 5)
        cursor_bytes(cursor, 2, "the address size");
    size = read_dwarf_offset(cursor, header->wide, "the header's size");
    header->files = cursor_take(cursor, size, "the header");
    read_parameters(header);
}
