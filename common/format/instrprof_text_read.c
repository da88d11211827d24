#include "common/format/instrprof_text.h"

struct instrprof_text_reader {
    struct input *input;
    struct text item; /* The line at hand; empty at the end. */
};

static void advance(struct instrprof_text_reader *scanner)
{
    for (struct text line; input_line(scanner->input, &line);) {
        scanner->item = text_trim(line);
        if (scanner->item.size && scanner->item.data[0] != '#')
            return;
    }
    scanner->item = text_of("");
}

static _Noreturn void fail_expecting(const struct instrprof_text_reader *scanner, const char *what)
{
    if (!scanner->item.size)
        input_fail(
            scanner->input,
            "the file ends where %s should follow; it is cut short, so copy or make it again",
            what);
    input_fail(scanner->input, "expected %s, found \"%.*s\"", what, TEXT_SHOWN(scanner->item));
}

static uint64_t take_number(struct instrprof_text_reader *scanner, uint64_t least, uint64_t most,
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

static void take_numbers(struct instrprof_decoder *decoder, struct instrprof_text_reader *scanner,
                         uint64_t count, uint64_t most, const char *what)
{
    for (uint64_t i = 0; i < count; i++)
        array_push(&decoder->numbers, take_number(scanner, 0, most, what));
}

static void skip_temporal_traces(struct instrprof_text_reader *scanner)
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

static unsigned flags_of_line(const struct instrprof_text_reader *scanner)
{
    for (size_t i = 0; i < COUNT_OF(flag_lines); i++)
        if (text_is_any_case(scanner->item, flag_lines[i].spelling))
            return flag_lines[i].flags;
    if (!text_is_any_case(scanner->item, ":fe"))
        fail_expecting(scanner, "a flag such as :ir, :csir, :fe or :entry_first");
    return 0;
}

static unsigned take_flags(struct instrprof_text_reader *scanner)
{
    unsigned flags = 0;

    while (scanner->item.data[0] == ':') {
        bool traces = text_is_any_case(scanner->item, ":temporal_prof_traces");

        if (text_is_any_case(scanner->item, ":not_entry_first"))
            flags &= ~INSTRPROF_ENTRY_FIRST;
        else if (!traces)
            flags |= flags_of_line(scanner);
        advance(scanner);
        if (traces)
            skip_temporal_traces(scanner);
    }
    return flags;
}

static void take_value(struct instrprof_decoder *decoder, struct instrprof_text_reader *scanner,
                       struct instrprof_value value)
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

static void take_value_kind(struct instrprof_decoder *decoder,
                            struct instrprof_text_reader *scanner)
{
    enum value_kind kind = take_number(scanner, 0, VALUE_KINDS - 1, "a value kind");
    uint64_t sites = take_number(scanner, 0, INSTRPROF_MAX_SITES, "the number of value sites");

    decoder_put_sites(decoder, kind, sites);
    for (uint32_t site = 0; site < sites; site++)
        for (uint64_t left = take_number(scanner, 0, UINT32_MAX, "the number of values"); left;
             left--)
            take_value(decoder, scanner, (struct instrprof_value){.kind = kind, .site = site});
}

static void take_function(struct instrprof_decoder *decoder, struct instrprof_text_reader *scanner)
{
    const struct name *name = name_of(decoder->keys, scanner->item);
    uint64_t number;

    advance(scanner);
    uint64_t hash = take_number(scanner, 0, UINT64_MAX, "the function's hash");
    number = take_number(scanner, 1, INSTRPROF_MAX_COUNTERS, "the number of counters");
    take_numbers(decoder, scanner, number, UINT64_MAX, "a counter");
    decoder_put_counters(decoder, name, hash);
    if (is_bitmap_size(scanner->item)) {
        text_take_prefix(&scanner->item, "$");
        scanner->item = text_trim(scanner->item);
        number = take_number(scanner, 0, INSTRPROF_MAX_COUNTERS, "the number of bitmap bytes");
        take_numbers(decoder, scanner, number, UINT8_MAX, "a bitmap byte");
        decoder_put_bitmap(decoder);
    }
    if (text_to_decimal(scanner->item, &number))
        for (number = take_number(scanner, 0, VALUE_KINDS, "a name, or a number of value kinds");
             number; number--)
            take_value_kind(decoder, scanner);
}

void decode_text(struct instrprof_decoder *decoder, struct input *input)
{
    struct instrprof_text_reader scanner = {.input = input};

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
