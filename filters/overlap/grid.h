/* A table of text with aligned columns. */
#ifndef FILTERS_OVERLAP_GRID_H
#define FILTERS_OVERLAP_GRID_H

#include "common/base/buffer.h"

enum { GRID_MAX_COLUMNS = 16 };

struct grid {
    struct buffer cells; /* Each ends in a tab, and each row in a line end. */
    size_t widths[GRID_MAX_COLUMNS];
    size_t column, rows;   /* The titles are a row too. */
    unsigned left_aligned; /* A bit for each such column. */
};

/* The titles have tabs between them. One that starts with < aligns its column left. */
struct grid grid_with_titles(const char *titles);

/* Control characters come out as question marks. */
void grid_cell(struct grid *grid, const char *format, ...) PRINTF_LIKE(2);
void grid_percent(struct grid *grid, double fraction);
void grid_count(struct grid *grid, uint64_t count);
void grid_end_row(struct grid *grid);

/* Appends a blank line, the heading unless it is NULL, and the rows; or nothing, if there are only
 * titles. Releases the grid. */
void grid_print(struct grid *grid, const char *heading, struct buffer *out);

#endif
