#include "filters/overlap/text_table.h"

void text_table_cell(struct text_table *table, const char *format, ...)
{
    size_t start = table->cells.size;
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(&table->cells, format, arguments);
    va_end(arguments);
    for (size_t i = start; i < table->cells.size; i++)
        if ((unsigned char)table->cells.data[i] < ' ' || table->cells.data[i] == '\x7f')
            table->cells.data[i] = '?';
    table->widths[table->column] = MAX(table->widths[table->column], table->cells.size - start);
    table->column++;
    buffer_add_char(&table->cells, '\t');
}

void text_table_percent(struct text_table *table, double fraction)
{
    text_table_cell(table, "%.3f%%", 100 * fraction);
}

void text_table_count(struct text_table *table, uint64_t count)
{
    text_table_cell(table, "%ju", (uintmax_t)count);
}

void text_table_end_row(struct text_table *table)
{
    buffer_add_char(&table->cells, '\n');
    table->column = 0;
    table->rows++;
}

struct text_table text_table_with_titles(const char *titles)
{
    struct text_table table = {0};

    for (bool more = true; more;) {
        struct text title = {titles, strcspn(titles, "\t")};

        more = titles[title.size];
        titles += title.size + more;
        if (text_take_prefix(&title, "<"))
            table.left_aligned |= 1U << table.column;
        text_table_cell(&table, "%.*s", (int)title.size, title.data);
    }
    text_table_end_row(&table);
    return table;
}

static void print_row(const struct text_table *table, struct text row, struct buffer *out)
{
    struct text cell;

    for (size_t column = 0; text_split(row, '\t', &cell, &row); column++) {
        int padding = (int)(table->widths[column] - cell.size);
        bool left = table->left_aligned >> column & 1;

        buffer_printf(out, "%s%*s", column ? "  " : "", left ? 0 : padding, "");
        buffer_add_text(out, cell);
        buffer_printf(out, "%*s", left && row.size ? padding : 0, "");
    }
    buffer_add_char(out, '\n');
}

void text_table_print(struct text_table *table, const char *heading, struct buffer *out)
{
    struct text rows = buffer_text(&table->cells), row;

    if (table->rows > 1) {
        buffer_printf(out, heading ? "\n%s\n" : "\n", heading);
        while (text_split(rows, '\n', &row, &rows))
            print_row(table, row, out);
    }
    buffer_deinit(&table->cells);
}
