/* A table of text with aligned columns. */
#ifndef FILTERS_OVERLAP_TEXT_TABLE_H
#define FILTERS_OVERLAP_TEXT_TABLE_H

#include "common/base/buffer.h"

enum { TEXT_TABLE_MAX_COLUMNS = 16 };

struct text_table {
    struct buffer cells; /* Each ends in a tab, and each row in a line end. */
    size_t widths[TEXT_TABLE_MAX_COLUMNS];
    size_t column, rows;   /* The titles are a row too. */
    unsigned left_aligned; /* A bit for each such column. */
};

/* The titles have tabs between them. One that starts with < aligns its column left. */
struct text_table text_table_with_titles(const char *titles);

/* Control characters come out as question marks. */
void text_table_cell(struct text_table *table, const char *format, ...) PRINTF_LIKE(2);
void text_table_percent(struct text_table *table, double fraction);
void text_table_count(struct text_table *table, uint64_t count);
void text_table_end_row(struct text_table *table);

/* Appends a blank line, the heading unless it is NULL, and the rows; or nothing, if there are only
 * titles. Releases the grid. */
void text_table_print(struct text_table *table, const char *heading, struct buffer *out);

#endif
