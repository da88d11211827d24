/* LLVM's text form: flag lines, then functions, with one item on each line. */
#include "common/instr/codec.h"

#define EXTERNAL_SYMBOL "** External Symbol **"

/* The comments are those that llvm-profdata writes, so that diff can compare the two. */
static const struct flag_line {
    const char *spelling;
    unsigned flags;
    const char *comment;
} flag_lines[] = {
    {":csir", INSTR_IR | INSTR_CONTEXT_SENSITIVE, "CSIR level Instrumentation Flag"},
    {":ir", INSTR_IR, "IR level Instrumentation Flag"},
    {":entry_first", INSTR_ENTRY_FIRST, "Always instrument the function entry block"},
    {":instrument_loop_entries", INSTR_LOOP_ENTRIES, "Always instrument the loop entry blocks"},
    {":single_byte_coverage", INSTR_BYTE_COVERAGE, "Instrument block coverage"},
};

struct scanner {
    struct input *input;
    struct text item; /* The line at hand; empty at the end. */
};

static void advance(struct scanner *scanner)
{
    for (struct text line; input_line(scanner->input, &line);) {
        scanner->item = text_trim(line);
        if (scanner->item.size && scanner->item.data[0] != '#')
            return;
    }
    scanner->item = text_of("");
}

static _Noreturn void fail_expecting(const struct scanner *scanner, const char *what)
{
    if (!scanner->item.size)
        input_fail(
            scanner->input,
            "the file ends where %s should follow; it is cut short, so copy or make it again",
            what);
    input_fail(scanner->input, "expected %s, found \"%.*s\"", what, TEXT_SHOWN(scanner->item));
}

static bool parse_number(struct text text, uint64_t *number)
{
    bool hex = text.size > 2 && (text.data[1] == 'x' || text.data[1] == 'X');

    return hex ? text_to_hex(text, number) : text_to_decimal(text, number);
}

static uint64_t take_number(struct scanner *scanner, uint64_t least, uint64_t most,
                            const char *what)
{
    uint64_t number;

    if (!parse_number(scanner->item, &number))
        fail_expecting(scanner, what);
    if (number < least || number > most)
        input_fail(scanner->input, "expected %s from %ju to %ju, found %ju", what, (uintmax_t)least,
                   (uintmax_t)most, (uintmax_t)number);
    advance(scanner);
    return number;
}

static void take_numbers(struct decoder *decoder, struct scanner *scanner, uint64_t count,
                         uint64_t most, const char *what)
{
    for (uint64_t i = 0; i < count; i++)
        array_push(&decoder->numbers, take_number(scanner, 0, most, what));
}

static void skip_temporal_traces(struct scanner *scanner)
{
    uint64_t traces = take_number(scanner, 0, UINT32_MAX, "the number of traces");

    take_number(scanner, 0, UINT64_MAX, "the number of traces seen");
    for (uint64_t i = 0; i < traces; i++) {
        take_number(scanner, 0, UINT64_MAX, "a trace's weight");
        advance(scanner);
    }
    remark("%s: left out the temporal profile traces, which a stream cannot carry",
           scanner->input->name);
}

static unsigned flags_of_line(const struct scanner *scanner)
{
    for (size_t i = 0; i < COUNT_OF(flag_lines); i++)
        if (text_is_any_case(scanner->item, flag_lines[i].spelling))
            return flag_lines[i].flags;
    if (!text_is_any_case(scanner->item, ":fe"))
        fail_expecting(scanner, "a flag such as :ir, :csir, :fe or :entry_first");
    return 0;
}

static unsigned take_flags(struct scanner *scanner)
{
    unsigned flags = 0;

    while (scanner->item.data[0] == ':') {
        bool traces = text_is_any_case(scanner->item, ":temporal_prof_traces");

        if (text_is_any_case(scanner->item, ":not_entry_first"))
            flags &= ~INSTR_ENTRY_FIRST;
        else if (!traces)
            flags |= flags_of_line(scanner);
        advance(scanner);
        if (traces)
            skip_temporal_traces(scanner);
    }
    return flags;
}

static void take_value(struct decoder *decoder, struct scanner *scanner, struct instr_value value)
{
    const char *form = value.kind == VALUE_MEMOP ? "SIZE:COUNT" : "NAME:COUNT";
    struct text subject, count;

    if (!text_split_last(scanner->item, ':', &subject, &count) || !subject.size ||
        !text_to_decimal(text_trim(count), &value.count))
        fail_expecting(scanner, form);
    subject = text_trim(subject);
    if (value.kind != VALUE_MEMOP)
        value.value = text_is(subject, EXTERNAL_SYMBOL) ? 0 : name_of(decoder->keys, subject)->guid;
    else if (!text_to_decimal(subject, &value.value))
        fail_expecting(scanner, form);
    decoder_put_value(decoder, value);
    advance(scanner);
}

static void take_value_kind(struct decoder *decoder, struct scanner *scanner)
{
    enum value_kind kind = take_number(scanner, 0, VALUE_KINDS - 1, "a value kind");
    uint64_t sites = take_number(scanner, 0, INSTR_MAX_SITES, "the number of value sites");

    decoder_put_sites(decoder, kind, sites);
    for (uint32_t site = 0; site < sites; site++)
        for (uint64_t left = take_number(scanner, 0, UINT32_MAX, "the number of values"); left;
             left--)
            take_value(decoder, scanner, (struct instr_value){.kind = kind, .site = site});
}

/* Swift's names start with a dollar sign too. */
static bool is_bitmap_size(struct text item)
{
    uint64_t size;

    return text_take_prefix(&item, "$") && parse_number(text_trim(item), &size);
}

static void take_function(struct decoder *decoder, struct scanner *scanner)
{
    const struct name *name = name_of(decoder->keys, scanner->item);
    uint64_t number;

    advance(scanner);
    uint64_t hash = take_number(scanner, 0, UINT64_MAX, "the function's hash");
    number = take_number(scanner, 1, INSTR_MAX_COUNTERS, "the number of counters");
    take_numbers(decoder, scanner, number, UINT64_MAX, "a counter");
    decoder_put_counters(decoder, name, hash);
    if (is_bitmap_size(scanner->item)) {
        scanner->item = text_trim(text_after(scanner->item, 1));
        number = take_number(scanner, 0, INSTR_MAX_COUNTERS, "the number of bitmap bytes");
        take_numbers(decoder, scanner, number, UINT8_MAX, "a bitmap byte");
        decoder_put_bitmap(decoder);
    }
    if (text_to_decimal(scanner->item, &number))
        for (number = take_number(scanner, 0, VALUE_KINDS, "a name, or a number of value kinds");
             number; number--)
            take_value_kind(decoder, scanner);
}

void decode_text(struct decoder *decoder, struct input *input)
{
    struct scanner scanner = {.input = input};

    advance(&scanner);
    /* Files that were joined have flags further down as well. */
    while (scanner.item.size) {
        decoder_put_flags(decoder, take_flags(&scanner));
        while (scanner.item.size && scanner.item.data[0] != ':')
            take_function(decoder, &scanner);
    }
    if (input->line_unfinished)
        remark("%s:%ju: the last line has no line end; if the file was cut, copy it again",
               input->name, (uintmax_t)input->line);
}

struct printer {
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

static void print_value(struct printer *printer, const struct instr_value *value)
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

static void print_values(struct printer *printer, const struct instr_function *function)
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

static void print_function(struct printer *printer, const struct instr_function *function)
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

static void print_flags(struct buffer *out, const struct instr_profile *profile)
{
    unsigned flags = profile->flags;

    /* It is the default, but an empty file would pass for a failure. */
    if (flags & INSTR_FRONT_END && !profile->functions.count)
        buffer_add_string(out, ":fe\n");
    for (const struct flag_line *line = flag_lines; line < flag_lines + COUNT_OF(flag_lines);
         line++)
        if ((flags & line->flags) == line->flags) {
            buffer_printf(out, "# %s\n%s\n", line->comment, line->spelling);
            flags &= ~line->flags;
        }
    if (flags & INSTR_ENTRY_ONLY)
        remark("left out the entry-only flag, which the text form cannot hold; -f profdata can");
}

void instr_write_text(struct instr_profile *profile, struct output *output)
{
    struct printer printer = {.keys = profile->keys, .out = &output->buffer};

    instr_sort(profile);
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
