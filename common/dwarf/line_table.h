/* The line table of one compilation unit.
 *
 * libdw sorts the rows of all sequences together, so those of functions that the linker dropped,
 * which start at address 0, end up among the rows of real code. Here sequences stay apart. */
#ifndef COMMON_DWARF_LINE_TABLE_H
#define COMMON_DWARF_LINE_TABLE_H

#include "common/base/range_map.h"
#include "common/dwarf/line_header.h"

struct line_row {
    uint64_t address;
    uint32_t line, discriminator, file;
    uint16_t column;
    bool ends_sequence;
};

struct line_table {
    ARRAY(struct line_row) rows;
    ARRAY(size_t) sequence_starts; /* Positions in rows, and one for their end. */
    struct range_map sequences;    /* To positions in sequence_starts. */
};

void line_table_read(struct line_table *table, const struct line_header *header);
void line_table_deinit(struct line_table *table);

/* The row in force at the address, which is the last of several; or NULL. `first_line` is that of
 * the function there. `near` is NULL or the answer for a lower address, from which ascending
 * look-ups go on without a search. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
                                       uint32_t first_line, const struct line_row *near);

/* The first of the rows that share this one's address. All but the last have no instruction. */
const struct line_row *line_table_first_at(const struct line_table *table,
                                           const struct line_row *row);

/* Linkers give the debug information of dropped code the address 0 or 1, or one just below 2^64. */
static inline bool is_dropped_address(uint64_t address)
{
    return address <= 1 || address >= UINT64_MAX - 1;
}

#endif
