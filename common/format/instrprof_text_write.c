#include "common/format/instrprof_text.h"

struct instrprof_text_writer {
    struct keys *keys;
    struct buffer *out;
    uint64_t nameless_values;
};

static void print_number(struct buffer *out, const char *heading, uint64_t number)
{
    buffer_add_string(out, heading);
    buffer_add_decimal(out, number);
    buffer_add_char(out, '\n');
}

static void print_name(struct buffer *out, const struct name *name)
{
    struct text text = name_text(name);
    uint64_t number;

    if (strpbrk(name->text, "\n\r") || strchr("#:", text.data[0]) || is_bitmap_size(text) ||
        text_trim(text).size != text.size || text_to_decimal(text, &number))
        fail("the name \"%.*s\" cannot be read back from the text form; use -f profdata",
             TEXT_SHOWN(text));
    buffer_add_text(out, text);
}

static void print_value(struct instrprof_text_writer *printer, const struct instrprof_value *value)
{
    const struct name *name = name_find(printer->keys, value->value);

    if (value->kind == VALUE_MEMOP) {
        buffer_add_decimal(printer->out, value->value);
    } else if (name && name->text) {
        print_name(printer->out, name);
    } else {
        buffer_add_string(printer->out, EXTERNAL_SYMBOL);
        printer->nameless_values += value->value != 0;
    }
    print_number(printer->out, ":", value->count);
}

static void print_values(struct instrprof_text_writer *printer,
                         const struct instrprof_function *function)
{
    static const char *const headings[VALUE_KINDS] = {"# ValueKind = IPVK_IndirectCallTarget:\n",
                                                      "# ValueKind = IPVK_MemOPSize:\n",
                                                      "# ValueKind = IPVK_VTableTarget:\n"};
    size_t kinds = 0, next = 0;

    for (enum value_kind kind = 0; kind < VALUE_KINDS; kind++)
        kinds += function->sites[kind] > 0;
    if (kinds)
        print_number(printer->out, "# Num Value Kinds:\n", kinds);
    for (enum value_kind kind = 0; kind < VALUE_KINDS; kind++) {
        if (!function->sites[kind])
            continue;
        print_number(printer->out, headings[kind], kind);
        print_number(printer->out, "# NumValueSites:\n", function->sites[kind]);
        for (size_t site = 0; site < function->sites[kind]; site++) {
            size_t count = values_at_site(function, next, kind, site);

            print_number(printer->out, "", count);
            for (; count; count--)
                print_value(printer, &function->values.items[next++]);
        }
    }
}

static void print_function(struct instrprof_text_writer *printer,
                           const struct instrprof_function *function)
{
    struct buffer *out = printer->out;

    print_name(out, function->name);
    print_number(out, "\n# Func Hash:\n", function->hash);
    print_number(out, "# Num Counters:\n", function->counter_count);
    for (size_t i = 0; i < function->counter_count; i++)
        print_number(out, i ? "" : "# Counter Values:\n", stored_counter(function, i));
    if (function->bitmap_size) {
        print_number(out, "# Num Bitmap Bytes:\n$", function->bitmap_size);
        buffer_add_string(out, "# Bitmap Byte Values:\n");
        for (size_t i = 0; i < function->bitmap_size; i++)
            buffer_printf(out, "0x%x\n", function->bitmap[i]);
        buffer_add_char(out, '\n');
    }
    print_values(printer, function);
    buffer_add_char(out, '\n');
}

static void print_flags(struct buffer *out, const struct instrprof *profile)
{
    unsigned flags = profile->flags;

    /* It is the default, but an empty file would pass for a failure. */
    if (flags & INSTRPROF_FRONT_END && !profile->functions.count)
        buffer_add_string(out, ":fe\n");
    for (const struct flag_line *line = flag_lines; line < flag_lines + COUNT_OF(flag_lines);
         line++)
        if ((flags & line->flags) == line->flags) {
            buffer_printf(out, "# %s\n%s\n", line->comment, line->spelling);
            flags &= ~line->flags;
        }
    if (flags & INSTRPROF_ENTRY_ONLY)
        remark("left out the entry-only flag, which the text form cannot hold; -f profdata can");
}

void instrprof_write_text(struct instrprof *profile, struct output *output)
{
    struct instrprof_text_writer printer = {.keys = profile->keys, .out = &output->buffer};

    instrprof_sort(profile);
    prepare_for_file(profile);
    print_flags(&output->buffer, profile);
    ARRAY_EACH(function, &profile->functions) {
        print_function(&printer, function);
        output_drain(output);
    }
    if (printer.nameless_values)
        remark("wrote %ju call targets and vtables whose names are unknown as external symbols; "
               "-f profdata keeps their hashes",
               (uintmax_t)printer.nameless_values);
    if (profile->build_ids.count)
        remark("left out the binary ids, which the text form cannot hold; -f profdata can");
}
