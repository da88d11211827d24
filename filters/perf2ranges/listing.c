#include "filters/perf2ranges/listing.h"

#include "common/base/count.h"

void listing_add(struct table *rows, struct keys *keys, const struct binaries *binaries)
{
    struct buffer id_text = {0};

    for (uint32_t i = 0; i < binaries->all.count; i++) {
        const struct mapped_file *binary = &binaries->all.items[i];
        const struct perf_build_id *id = binaries_id(binaries, i);
        struct listing_row wanted;

        if (!binary->samples)
            continue;
        id_text.size = 0;
        buffer_add_hex_bytes(&id_text, id->bytes, id->size);
        wanted.key.id = label_of(keys, id->size ? buffer_text(&id_text) : text_of("-"));
        wanted.key.path =
            label_of(keys, text_of(i == BINARY_ABSOLUTE ? UNKNOWN_BINARY : binary->path));
        struct listing_row *row = table_insert(rows, &wanted.key);
        row->samples = count_add(row->samples, binary->samples);
    }
    buffer_deinit(&id_text);
}

static int compare_rows(const void *left, const void *right)
{
    const struct listing_row *a = left, *b = right;

    return COMPARE(b->samples, a->samples)
               ?: strcmp(a->key.path->text, b->key.path->text)
               ?: strcmp(a->key.id->text, b->key.id->text);
}

/* As it is, but for what would break the table or reach a terminal. */
static void write_path(struct output *output, const char *path)
{
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        if (*c < ' ' || *c == '\\' || *c == 0x7f)
            buffer_printf(&output->buffer, "\\x%02x", *c);
        else
            buffer_add_char(&output->buffer, (char)*c);
}

void listing_write(struct table *rows, struct output *output)
{
    table_sort(rows, compare_rows);
    TABLE_EACH(struct listing_row, row, rows) {
        output_printf(output, "%ju\t%s\t", (uintmax_t)row->samples, row->key.id->text);
        write_path(output, row->key.path->text);
        output_write(output, "\n", 1);
    }
}
