/* Reads each kind of field. */
#include "common/stream/parser.h"

#include <ctype.h>

/* `escape` starts after the backslash. Returns how much of it was used. */
static size_t add_escaped(struct parser *parser, struct text escape)
{
    static const char meanings[256] = {['t'] = '\t', ['n'] = '\n', ['r'] = '\r', ['\\'] = '\\'};

    if (escape.size && meanings[(unsigned char)escape.data[0]]) {
        buffer_add_char(&parser->unescaped, meanings[(unsigned char)escape.data[0]]);
        return 1;
    }
    bool hex = escape.size >= 3 && (escape.data[0] == 'x' || escape.data[0] == 'X');
    int high = hex ? hex_digit_value(escape.data[1]) : -1;
    int low = hex ? hex_digit_value(escape.data[2]) : -1;
    if (high < 0 || low < 0 || high + low == 0)
        parser_fail(parser, "invalid escape \"\\%.*s\": use \\t, \\n, \\r, \\\\, or \\x01 to \\xff",
                    (int)MIN(escape.size, 3), escape.data);
    buffer_add_char(&parser->unescaped, (char)(high << 4 | low));
    return 3;
}

/* Valid until the next call. */
static struct text unescape(struct parser *parser, struct text text)
{
    struct text before, after;

    if (!memchr(text.data, '\\', text.size))
        return text;
    parser->unescaped.size = 0;
    while (text_split(text, '\\', &before, &after)) {
        buffer_add_text(&parser->unescaped, before);
        text = text_after(after, add_escaped(parser, after));
    }
    buffer_add_text(&parser->unescaped, text);
    return buffer_text(&parser->unescaped);
}

static const struct name *parse_name(struct parser *parser, struct text text)
{
    uint64_t guid;

    if (!looks_like_hash(text))
        return text.size ? name_of(parser->keys, unescape(parser, text)) : NULL;
    if (text.size != 4 + 16 || !text_to_hex(text_after(text, 4), &guid))
        return NULL;
    return name_of_guid(parser->keys, guid);
}

static const struct name *parse_function(struct parser *parser, struct text text)
{
    const struct name *last = parser->last_name;

    if (!last || !last->is_plain || !text_equal(name_text(last), text))
        parser->last_name = parse_name(parser, text);
    return parser->last_name;
}

static const struct label *parse_label(struct parser *parser, struct text text)
{
    return label_of(parser->keys, text_is(text, "-") ? text_of("") : unescape(parser, text));
}

static const struct label *parse_in_lower_case(struct parser *parser, struct text text)
{
    const struct label *label = parse_label(parser, text);

    parser->unescaped.size = 0;
    for (size_t i = 0; i < label->size; i++)
        buffer_add_char(&parser->unescaped, (char)tolower((unsigned char)label->text[i]));
    return label_of(parser->keys, buffer_text(&parser->unescaped));
}

/* `likely` may be NULL. */
static const struct label *parse_binary_like(struct parser *parser, struct text text,
                                             const struct label *likely)
{
    if (likely && likely->is_plain && text_equal(label_text(likely), text))
        return likely;

    const struct label *label = parse_label(parser, text);
    bool has_capitals = false;

    for (size_t i = 0; i < text.size; i++)
        has_capitals |= text.data[i] >= 'A' && text.data[i] <= 'F';
    return has_capitals && is_build_id(text) ? parse_in_lower_case(parser, text) : label;
}

static const struct label *parse_binary(struct parser *parser, struct text text)
{
    return parser->last_binary = parse_binary_like(parser, text, parser->last_binary);
}

static bool parse_frame(struct parser *parser, struct text text, struct frame *frame)
{
    struct text head, tail, checksum;

    *frame = (struct frame){.kind = FRAME_CALL};
    if (!text_split_last(text, ':', &head, &tail))
        return false;
    if (text_is_any_case(tail, "inline")) {
        frame->kind = FRAME_INLINE;
        if (!text_split_last(head, ':', &head, &tail))
            return false;
        if (text_split(tail, '/', &tail, &checksum) && !text_to_decimal(checksum, &frame->checksum))
            return false;
    } else if (head.size && tail.size > 2 && strncasecmp(tail.data, "0x", 2) == 0) {
        frame->kind = FRAME_ADDRESS;
        frame->binary = parse_binary(parser, head);
        return text_to_hex(tail, &frame->address);
    }
    frame->name = parse_name(parser, head);
    return frame->name && location_parse(tail, &frame->location);
}

/* Ours are 16 hexadecimal digits, but a stage of the user's may choose any word. */
static bool parse_id(struct text text, uint64_t *id)
{
    if (!text_take_prefix(&text, "#") || !text.size || memchr(text.data, ' ', text.size))
        return false;
    if (text.size != 16 || (text.data[1] | 0x20) == 'x' || !text_to_hex(text, id))
        *id = guid_of(text);
    return true;
}

static bool parse_frames(struct parser *parser, struct text text, const struct context **context)
{
    for (*context = NULL;;) {
        const char *joint = memmem(text.data, text.size, " @ ", 3);
        size_t size = joint ? (size_t)(joint - text.data) : text.size;
        struct frame frame;

        if (!parse_frame(parser, text_trim((struct text){text.data, size}), &frame))
            return false;
        if (context_depth(*context) == CONTEXT_MAX_DEPTH)
            parser_fail(parser, "the context is deeper than the limit of %d frames",
                        CONTEXT_MAX_DEPTH);
        *context = context_extend(parser->keys, *context, frame);
        if (!joint)
            return true;
        text = text_after(text, size + 3);
    }
}

static bool parse_context(struct parser *parser, struct text text)
{
    if (text_is(text, "-"))
        return true;
    if (text.data[0] == '#') {
        parser->context_is_id = true;
        return parse_id(text, &parser->context_id);
    }
    if (!text_equal(text, buffer_text(&parser->last_context_text))) {
        parser->last_context_text.size = 0;
        if (!parse_frames(parser, text, &parser->last_context))
            return false;
        buffer_add_text(&parser->last_context_text, text);
    }
    parser->record.context = parser->last_context;
    return true;
}

/* A list that is being read from left to right. */
struct field_scanner {
    const char *next, *end;
};

static struct field_scanner scan_list(struct text text)
{
    return (struct field_scanner){text.data,
                                  text_is(text, "-") ? text.data : text.data + text.size};
}

static bool scan_char(struct field_scanner *scan, char c)
{
    bool found = scan->next < scan->end && *scan->next == c;

    scan->next += found;
    return found;
}

/* After an item: passes a comma, spaces or both, which another item must follow; or the end. */
static inline bool scan_separator(struct field_scanner *scan)
{
    const char *start = scan->next;

    if (start == scan->end)
        return true;
    scan_char(scan, ',');
    while (scan_char(scan, ' ')) {
    }
    return scan->next > start && scan->next < scan->end;
}

static struct text scan_item(struct field_scanner *scan)
{
    const char *start = scan->next;

    while (scan->next < scan->end && *scan->next != ',' && *scan->next != ' ')
        scan->next++;
    return (struct text){start, (size_t)(scan->next - start)};
}

/* Most of unwind's time goes here. A table spares it the guess between a digit and a letter. */
static inline bool scan_hex(struct field_scanner *scan, uint64_t *number)
{
    /* clang-format off */
    static const uint8_t values_plus_one[256] = {
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
        ['A'] = 11, 12, 13, 14, 15, 16,
        ['a'] = 11, 12, 13, 14, 15, 16,
    };
    /* clang-format on */
    const char *start = scan->next, *next = start;
    uint64_t value = 0;

    if (scan->end - next > 2 && next[0] == '0' && (next[1] | 0x20) == 'x')
        start = next += 2;
    for (unsigned digit; next < scan->end && (digit = values_plus_one[(uint8_t)*next]); next++)
        value = (value << 4) + digit - 1;
    scan->next = next;
    *number = value;
    return next > start && next - start <= 16;
}

__attribute__((always_inline)) static inline bool
scan_address(const struct parser *parser, struct field_scanner *scan, struct code_address *address)
{
    const char *start = scan->next;
    uint64_t position = 0;

    *address = (struct code_address){0};
    if (scan_char(scan, '?'))
        return true;
    if (!scan_hex(scan, &address->address))
        return false;
    struct text digits = {start, (size_t)(scan->next - start)};
    if (scan_char(scan, ':') &&
        (!text_to_decimal(digits, &position) || !scan_hex(scan, &address->address)))
        return false;
    if (position >= parser->binaries.count)
        return false;
    address->binary = parser->binaries.items[position];
    return true;
}

static bool scan_decimal(struct field_scanner *scan, uint64_t *number)
{
    enum { DIGITS_THAT_ALWAYS_FIT = 19 };
    const char *start = scan->next, *next = start;
    uint64_t value = 0;

    for (; next < scan->end && *next >= '0' && *next <= '9'; next++)
        value = value * 10 + (uint64_t)(*next - '0');
    scan->next = next;
    *number = value;
    if (next - start > DIGITS_THAT_ALWAYS_FIT)
        return text_to_decimal((struct text){start, (size_t)(next - start)}, number);
    return next > start;
}

static bool parse_vector(struct parser *parser, struct field_scanner scan)
{
    for (parser->numbers.count = 0; scan.next < scan.end;) {
        uint64_t number;

        if (!scan_decimal(&scan, &number) || !scan_separator(&scan))
            return false;
        array_push(&parser->numbers, number);
    }
    parser->record.vector = (struct vector){parser->numbers.items, parser->numbers.count};
    return true;
}

static bool parse_binaries(struct parser *parser, struct field_scanner scan)
{
    size_t last_count = parser->binaries.count;

    for (parser->binaries.count = 0; scan.next < scan.end;) {
        size_t position = parser->binaries.count;
        const struct label *last = position < last_count ? parser->binaries.items[position] : NULL;
        struct text item = scan_item(&scan);

        if (!item.size || !scan_separator(&scan))
            return false;
        if (parser->binaries.count == SAMPLE_MAX_BINARIES)
            parser_fail(parser, "the sample has more than the limit of %d binaries",
                        SAMPLE_MAX_BINARIES);
        array_push(&parser->binaries, parse_binary_like(parser, item, last));
    }
    parser->record.binary = NULL;
    return true;
}

static bool parse_stack(struct parser *parser, struct field_scanner scan)
{
    for (parser->addresses.count = 0; scan.next < scan.end;) {
        struct code_address address;

        if (!scan_address(parser, &scan, &address) || !scan_separator(&scan))
            return false;
        array_push(&parser->addresses, address);
    }
    parser->record.stack = (struct call_chain){parser->addresses.items, parser->addresses.count};
    return true;
}

static bool parse_branches(struct parser *parser, struct field_scanner scan)
{
    for (parser->entries.count = 0; scan.next < scan.end;) {
        struct branch_entry entry;

        if (!scan_address(parser, &scan, &entry.from) || !scan_char(&scan, '>') ||
            !scan_address(parser, &scan, &entry.to) || !scan_separator(&scan))
            return false;
        array_push(&parser->entries, entry);
    }
    parser->record.branches = (struct branch_stack){parser->entries.items, parser->entries.count};
    return true;
}

bool parser_parse_field(struct parser *parser, const struct field_schema *field, struct text text)
{
    struct record *record = &parser->record;
    void *member = (char *)record + field->offset;

    switch (field->kind) {
    case FIELD_NUMBER:
        return text_to_decimal(text, member);
    case FIELD_ADDRESS:
        return text_to_hex(text, member);
    case FIELD_LOCATION:
        return location_parse(text, member);
    case FIELD_HOTNESS:
        record->count = text_is_any_case(text, "hot") ? HOTNESS_HOT : HOTNESS_WARM;
        return record->count == HOTNESS_HOT || text_is_any_case(text, "warm");
    case FIELD_NAME:
        *(const struct name **)member =
            member == &record->function ? parse_function(parser, text) : parse_name(parser, text);
        return *(const struct name **)member != NULL;
    case FIELD_LABEL:
        *(const struct label **)member = parse_label(parser, text);
        return true;
    case FIELD_WORD:
        *(const struct label **)member = parse_in_lower_case(parser, text);
        return true;
    case FIELD_BINARY:
        record->binary = parse_binary(parser, text);
        return true;
    case FIELD_OTHER_BINARY:
        record->to_binary = text_is(text, "-") ? record->binary : parse_binary(parser, text);
        return true;
    case FIELD_CONTEXT:
        return parse_context(parser, text);
    case FIELD_ID:
        return parse_id(text, member);
    case FIELD_FRAME:
        return parse_frame(parser, text, member);
    case FIELD_VECTOR:
        return parse_vector(parser, scan_list(text));
    case FIELD_BINARIES:
        return parse_binaries(parser, scan_list(text));
    case FIELD_STACK:
        return parse_stack(parser, scan_list(text));
    case FIELD_BRANCHES:
        return parse_branches(parser, scan_list(text));
    }
    return false;
}
