#include "filters/overlap/grid.h"

void grid_cell(struct grid *grid, const char *format, ...)
{
    size_t start = grid->cells.size;
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(&grid->cells, format, arguments);
    va_end(arguments);
    for (size_t i = start; i < grid->cells.size; i++)
        if ((unsigned char)grid->cells.data[i] < ' ' || grid->cells.data[i] == '\x7f')
            grid->cells.data[i] = '?';
    grid->widths[grid->column] = MAX(grid->widths[grid->column], grid->cells.size - start);
    grid->column++;
    buffer_add_char(&grid->cells, '\t');
}

void grid_percent(struct grid *grid, double fraction)
{
    grid_cell(grid, "%.3f%%", 100 * fraction);
}

void grid_count(struct grid *grid, uint64_t count)
{
    grid_cell(grid, "%ju", (uintmax_t)count);
}

void grid_end_row(struct grid *grid)
{
    buffer_add_char(&grid->cells, '\n');
    grid->column = 0;
    grid->rows++;
}

struct grid grid_with_titles(const char *titles)
{
    struct grid grid = {0};

    for (bool more = true; more;) {
        struct text title = {titles, strcspn(titles, "\t")};

        more = titles[title.size];
        titles += title.size + more;
        if (text_take_prefix(&title, "<"))
            grid.left_aligned |= 1U << grid.column;
        grid_cell(&grid, "%.*s", (int)title.size, title.data);
    }
    grid_end_row(&grid);
    return grid;
}

static void print_row(const struct grid *grid, struct text row, struct buffer *out)
{
    struct text cell;

    for (size_t column = 0; text_split(row, '\t', &cell, &row); column++) {
        int padding = (int)(grid->widths[column] - cell.size);
        bool left = grid->left_aligned >> column & 1;

        buffer_printf(out, "%s%*s", column ? "  " : "", left ? 0 : padding, "");
        buffer_add_text(out, cell);
        buffer_printf(out, "%*s", left && row.size ? padding : 0, "");
    }
    buffer_add_char(out, '\n');
}

void grid_print(struct grid *grid, const char *heading, struct buffer *out)
{
    struct text rows = buffer_text(&grid->cells), row;

    if (grid->rows > 1) {
        buffer_printf(out, heading ? "\n%s\n" : "\n", heading);
        while (text_split(rows, '\n', &row, &rows))
            print_row(grid, row, out);
    }
    buffer_deinit(&grid->cells);
}
