#include "common/instr/codec.h"

#include "common/instr/records.h"

static bool is_indexed(struct text head)
{
    return text_take_prefix(&head, INDEXED_MAGIC);
}

/* Raw profiles have the byte order and word size of the program that wrote them. */
static bool is_raw(struct text head)
{
    return text_take_prefix(&head, "\x81rforpl\xff") || text_take_prefix(&head, "\x81Rforpl\xff") ||
           text_take_prefix(&head, "\xfflprofr\x81") || text_take_prefix(&head, "\xfflprofR\x81");
}

/* The next line that is no comment; empty at the end. */
static struct text take_item(struct text *rest)
{
    while (rest->size) {
        size_t size = 0;

        while (size < rest->size && rest->data[size] != '\n' && rest->data[size] != '\r')
            size++;
        struct text line = text_trim((struct text){rest->data, size});
        *rest = text_after(*rest, MIN(size + 1, rest->size));
        if (line.size && line.data[0] != '#')
            return line;
    }
    return *rest;
}

/* A flag line, or a name and then a bare number, which no line of a sample profile is. */
static bool is_text(struct text head)
{
    uint64_t hash;

    text_take_prefix(&head, "\xef\xbb\xbf");
    struct text first = take_item(&head), second = take_item(&head);
    if (text_take_prefix(&first, ":"))
        return !memchr(first.data, ':', first.size);
    return text_take_prefix(&second, "0x") ? text_to_hex(second, &hash)
                                           : text_to_decimal(second, &hash);
}

bool instr_file_recognizes(struct input *input)
{
    struct text head = input_peek(input, (size_t)64 * 1024);

    return is_indexed(head) || is_raw(head) || is_text(head);
}

void instr_file_read(struct input *input, const struct record_sink *sink)
{
    struct decoder decoder = {sink, .keys = sink->keys};
    struct text head = input_peek(input, strlen(INDEXED_MAGIC));

    if (is_raw(head))
        fail("%s: this is a raw profile, which only its own compiler's tools can read; convert it "
             "with llvm-profdata merge -o FILE.profdata",
             input->name);
    if (is_indexed(head))
        decode_indexed(&decoder, input);
    else
        decode_text(&decoder, input);
    array_deinit(&decoder.numbers);
}

static void put(struct decoder *decoder, enum record_type type)
{
    decoder->record.type = type;
    sink_put(decoder->sink, &decoder->record);
}

static void put_numbers(struct decoder *decoder, enum record_type type)
{
    decoder->record.size = decoder->numbers.count;
    decoder->record.vector = (struct vector){decoder->numbers.items, decoder->numbers.count};
    put(decoder, type);
    decoder->numbers.count = 0;
}

void decoder_put_flags(struct decoder *decoder, unsigned flags)
{
    unsigned layout = (flags & INSTR_LAYOUT) | (flags & INSTR_IR ? 0 : INSTR_FRONT_END);

    decoder->record.label = instr_flag_label(decoder->keys, layout);
    put(decoder, RECORD_FLAG);
    decoder->record.label = instr_flag_label(decoder->keys, INSTR_CONTEXT_SENSITIVE);
    if (flags & INSTR_CONTEXT_SENSITIVE)
        put(decoder, RECORD_FLAG);
}

void decoder_put_counters(struct decoder *decoder, const struct name *name, uint64_t hash)
{
    uint64_t first = decoder->numbers.items[0];

    decoder->record.function = name;
    decoder->record.checksum = hash;
    /* Older tools fill the whole vector with the pseudo-count. */
    if (first > INSTR_MAX_COUNT)
        ARRAY_EACH(counter, &decoder->numbers)
            if (*counter > INSTR_MAX_COUNT)
                *counter = 0;
    put_numbers(decoder, RECORD_COUNTERS);
    decoder->record.count = first == PSEUDO_HOT ? HEAT_HOT : HEAT_WARM;
    if (first > INSTR_MAX_COUNT)
        put(decoder, RECORD_MARK);
}

void decoder_put_bitmap(struct decoder *decoder)
{
    if (decoder->numbers.count)
        put_numbers(decoder, RECORD_BITMAP);
}

void decoder_put_sites(struct decoder *decoder, enum value_kind kind, uint64_t sites)
{
    decoder->record.value = kind;
    decoder->record.count = sites;
    if (sites)
        put(decoder, RECORD_SITES);
}

void decoder_put_value(struct decoder *decoder, struct instr_value value)
{
    instr_value_record(&decoder->record, decoder->keys, &value);
    put(decoder, decoder->record.type);
}

static int most_frequent_first(const void *left, const void *right)
{
    const struct instr_value *a = left, *b = right;

    if (a->kind == b->kind && a->site == b->site && a->count != b->count)
        return COMPARE(b->count, a->count);
    return value_compare(a, b);
}

void prepare_for_file(struct instr_profile *profile)
{
    ARRAY_EACH(function, &profile->functions) {
        if (!function->name->text)
            fail("%s: an instrumentation profile cannot hold a function whose name is only a hash; "
                 "give the name in its place",
                 name_shown(profile->keys, function->name));
        array_sort(&function->values, most_frequent_first);
    }
}
