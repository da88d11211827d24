#include "common/format/gcc.h"

#include "common/base/count.h"
#include "common/base/cursor.h"
#include "common/format/gcc_layout.h"

enum { SUMMARY_FIELDS_SIZE = 5 * 8, CUTOFF_SIZE = 20, POSITION_SIZE = 16, TARGET_SIZE = 20 };

struct gcc_reader {
    const struct record_sink *sink;
    struct cursor in;
    uint32_t version;
    ARRAY(const struct name *) names; /* NULL for an empty one. */
};

static size_t read_length(struct cursor *in, size_t item_size, const char *field)
{
    return cursor_check_count(in, cursor_u32(in, field), item_size, field);
}

static void expect_tag(struct cursor *in, uint32_t tag, const char *section)
{
    if (cursor_u32(in, section) != tag)
        cursor_fail(in, "expected %s: the file is damaged", section);
}

/* `unit` is the size in which its length is counted. */
static struct text read_string(struct cursor *in, size_t unit)
{
    size_t size = read_length(in, unit, "a string") * unit;
    const char *data = (const char *)cursor_bytes(in, size, "a string");

    return (struct text){data, strnlen(data, size)};
}

/* Older releases of create_gcov pad their strings whatever version they are asked to write. Only
 * the right reading of the lengths leads to the next section. */
static bool strings_are_padded(struct cursor in, size_t count)
{
    for (; count && cursor_left(&in) >= GCOV_WORD; count--) {
        size_t size = (size_t)cursor_u32(&in, "a string") * GCOV_WORD;

        in.position += MIN(size, cursor_left(&in));
    }
    return cursor_left(&in) >= GCOV_WORD && cursor_u32(&in, "a tag") == TAG_FUNCTIONS;
}

static void read_names(struct gcc_reader *decoder)
{
    struct cursor *in = &decoder->in;
    bool with_files = decoder->version == VERSION_WITH_SUMMARY;

    expect_tag(in, TAG_NAMES, "the table of names");
    cursor_u32(in, "the table's length");
    for (size_t left = with_files ? read_length(in, GCOV_WORD, "source files") : 0; left; left--)
        read_string(in, 1);
    size_t count = read_length(in, GCOV_WORD, "the table of names");
    bool padded =
        decoder->version == VERSION_UNPADDED ? strings_are_padded(*in, count) : !with_files;
    for (; count; count--) {
        struct text text = gcc_original_name(read_string(in, padded ? GCOV_WORD : 1));

        array_push(&decoder->names, text.size ? name_of(decoder->sink->keys, text) : NULL);
        if (with_files)
            cursor_u32(in, "a name's source file");
    }
}

static const struct name *name_at(const struct gcc_reader *decoder, uint64_t index)
{
    if (index >= decoder->names.count)
        cursor_fail(&decoder->in, "there is no name %ju: the file is damaged", (uintmax_t)index);
    /* create_gcov gives the empty name to functions whose debug information has none. */
    return decoder->names.items[index] ? decoder->names.items[index]
                                       : name_of(decoder->sink->keys, text_of("(unnamed)"));
}

static struct location read_location(struct cursor *in)
{
    uint32_t packed = cursor_u32(in, "a location");

    return (struct location){packed >> DISCRIMINATOR_BITS, packed & DISCRIMINATOR_MASK};
}

/* Returns its count. */
static uint64_t read_position(struct gcc_reader *decoder, struct record *record)
{
    struct cursor *in = &decoder->in;

    record->location = read_location(in);
    size_t targets = read_length(in, TARGET_SIZE, "a list of targets");
    uint64_t count = cursor_u64(in, "a line's count");
    sink_put_count(decoder->sink, record, RECORD_LINE, count);
    for (; targets; targets--) {
        cursor_u32(in, "a target's kind");
        record->target = name_at(decoder, cursor_u64(in, "a target's name"));
        sink_put_count(decoder->sink, record, RECORD_TARGET, cursor_u64(in, "a target's count"));
    }
    return count;
}

/* Returns its total, which the file does not store. */
static uint64_t read_instance(struct gcc_reader *decoder, const struct context *context,
                              uint64_t head)
{
    struct cursor *in = &decoder->in;
    struct record record = {.context = context,
                            .function = name_at(decoder, cursor_u32(in, "a function's name"))};
    size_t positions = read_length(in, POSITION_SIZE, "a list of lines");
    size_t inlinees = read_length(in, POSITION_SIZE, "a list of inlinees");
    uint64_t total = 0;

    if (context_depth(context) > PROFILE_MAX_NESTING)
        cursor_fail(in, "inlinees are nested deeper than the limit of %d", PROFILE_MAX_NESTING);
    if (head)
        sink_put_count(decoder->sink, &record, RECORD_HEAD, head);
    for (; positions; positions--)
        total = count_add(total, read_position(decoder, &record));
    for (; inlinees; inlinees--) {
        struct frame frame = {FRAME_INLINE, read_location(in), .name = record.function};

        total = count_add(
            total, read_instance(decoder, context_extend(decoder->sink->keys, context, frame), 0));
    }
    sink_put_count(decoder->sink, &record, RECORD_FUNCTION, total);
    return total;
}

static void read_header(struct gcc_reader *decoder)
{
    struct cursor *in = &decoder->in;

    cursor_u32(in, "the magic number");
    decoder->version = cursor_u32(in, "the version");
    cursor_u32(in, "the header");
    bool numbered = decoder->version >= VERSION_PADDED && decoder->version <= VERSION_WITH_SUMMARY;
    if (!numbered && decoder->version != GCOV_VERSION_GOOGLE)
        fail("%s: %s", in->name,
             decoder->version > UINT16_MAX
                 ? "this is a .gcda file of GCC's own instrumentation, which only GCC and gcov read"
                 : "this version of GCC's AutoFDO format is unknown; versions 1 to 3 are read");
    if (decoder->version != VERSION_WITH_SUMMARY)
        return;
    expect_tag(in, TAG_SUMMARY, "the summary");
    cursor_bytes(in, SUMMARY_FIELDS_SIZE, "the summary");
    size_t cutoffs = cursor_check_count(in, cursor_u64(in, "cutoffs"), CUTOFF_SIZE, "cutoffs");
    cursor_bytes(in, cutoffs * CUTOFF_SIZE, "cutoffs");
}

bool gcc_recognizes(struct input *input)
{
    enum { SURELY_BINARY = 32 };
    struct text head = input_peek(input, SURELY_BINARY);
    struct cursor in = cursor_over(input->name, head.data, head.size);

    /* As text the magic number is "adcg", which could start a function's name. */
    return head.size >= GCOV_WORD && cursor_u32(&in, "magic") == GCOV_MAGIC &&
           memchr(head.data, '\0', MIN(head.size, SURELY_BINARY));
}

void gcc_read(struct input *input, const struct record_sink *sink)
{
    struct text bytes = input_peek_all(input);
    struct gcc_reader decoder = {sink, .in = cursor_over(input->name, bytes.data, bytes.size)};
    struct cursor *in = &decoder.in;

    read_header(&decoder);
    read_names(&decoder);
    expect_tag(in, TAG_FUNCTIONS, "the list of functions");
    cursor_u32(in, "the list's length");
    for (size_t left = read_length(in, POSITION_SIZE, "the list of functions"); left; left--) {
        uint64_t head = cursor_u64(in, "a head count");

        if (decoder.version == VERSION_WITH_SUMMARY)
            cursor_u64(in, "a timestamp");
        /* GCC's mark for an unknown count. */
        read_instance(&decoder, NULL, head == UINT64_MAX ? 0 : head);
    }
    array_deinit(&decoder.names);
}
