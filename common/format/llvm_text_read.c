#include "common/format/llvm_text.h"
#include "common/profile/records.h"

#include <ctype.h>

struct draft_function {
    size_t parent;
    struct location site;
    const struct name *name;
    uint64_t checksum;
    const struct context *context;
};

struct draft_count {
    enum record_type type;
    uint32_t samples;
    struct location location;
    const struct name *target;
    uint64_t count;
};

/* A checksum is part of every record's key but closes its function profile, so each function is
 * drafted whole before it is delivered. */
struct llvm_text_reader {
    struct input *input;
    const struct record_sink *sink;
    ARRAY(struct draft_function) all_samples;
    ARRAY(struct draft_count) counts;
    ARRAY(uint32_t) open_functions; /* By depth. */
    unsigned flags, flags_delivered;
};

bool llvm_text_is_hash(struct text spelling, uint64_t *guid)
{
    enum { HEX_DIGITS = 16, FEWEST_DECIMAL_DIGITS = 10 };

    if (text_take_prefix(&spelling, "md5:"))
        return spelling.size == HEX_DIGITS && text_to_hex(spelling, guid);
    return spelling.size >= FEWEST_DECIMAL_DIGITS && text_to_decimal(spelling, guid);
}

static const struct name *parse_name(struct llvm_text_reader *reader, struct text text)
{
    uint64_t guid;

    if (!text.size)
        input_fail(reader->input, "a name is missing");
    return llvm_text_is_hash(text, &guid) ? name_of_guid(reader->sink->keys, guid)
                                          : name_of(reader->sink->keys, text);
}

static uint64_t parse_number(struct llvm_text_reader *reader, struct text text, const char *what)
{
    uint64_t number;

    if (!text_to_decimal(text_trim(text), &number))
        input_fail(reader->input, "invalid %s \"%.*s\": expected a whole number below 2^64", what,
                   TEXT_SHOWN(text));
    return number;
}

static struct location parse_location(struct llvm_text_reader *reader, struct text text)
{
    struct location location;

    if (!location_parse(text, &location) || location.offset > LLVM_MAX_OFFSET)
        input_fail(reader->input,
                   "invalid location \"%.*s\": expected OFFSET or OFFSET.DISCRIMINATOR, with an "
                   "offset of at most %d",
                   TEXT_SHOWN(text), LLVM_MAX_OFFSET);
    return location;
}

static void deliver_function(struct llvm_text_reader *reader)
{
    sink_put_flags(reader->sink, reader->flags & ~reader->flags_delivered);
    reader->flags_delivered = reader->flags;
    for (size_t i = 1; i < reader->all_samples.count; i++) {
        struct draft_function *samples = &reader->all_samples.items[i];
        const struct draft_function *parent = &reader->all_samples.items[samples->parent];
        struct frame frame = {FRAME_INLINE, samples->site, .name = parent->name,
                              .checksum = parent->checksum};

        samples->context = context_extend(reader->sink->keys, parent->context, frame);
    }
    struct record record = {0};
    ARRAY_EACH(count, &reader->counts) {
        const struct draft_function *samples = &reader->all_samples.items[count->samples];

        record.type = count->type;
        record.context = samples->context;
        record.function = samples->name;
        record.checksum = samples->checksum;
        record.location = count->location;
        record.target = count->target;
        record.count = count->count;
        sink_put(reader->sink, &record);
    }
    reader->all_samples.count = reader->counts.count = reader->open_functions.count = 0;
}

/* To the innermost open function profile. */
static void add_count(struct llvm_text_reader *reader, struct draft_count count)
{
    count.samples = array_last(&reader->open_functions);
    array_push(&reader->counts, count);
}

static void open_function(struct llvm_text_reader *reader, struct draft_function samples,
                          uint64_t total)
{
    if (reader->open_functions.count > PROFILE_MAX_NESTING)
        input_fail(reader->input, "inlinees are nested deeper than the limit of %d",
                   PROFILE_MAX_NESTING);
    array_push(&reader->open_functions, (uint32_t)reader->all_samples.count);
    array_push(&reader->all_samples, samples);
    add_count(reader, (struct draft_count){RECORD_FUNCTION, .count = total});
}

/* Takes "main:3.1 @ foo:2 @ " off the front, which leaves the function. */
static const struct context *take_callers(struct llvm_text_reader *reader, struct text *text)
{
    const struct context *callers = NULL;

    for (const char *at; (at = memmem(text->data, text->size, " @ ", 3));) {
        struct text frame = {text->data, (size_t)(at - text->data)}, name, location;

        /* As in LLVM, a caller without a location calls at 0. */
        if (!text_split_last(frame, ':', &name, &location)) {
            name = frame;
            location = text_of("0");
        }
        if (context_depth(callers) == CONTEXT_MAX_DEPTH)
            input_fail(reader->input, "the context is deeper than the limit of %d frames",
                       CONTEXT_MAX_DEPTH);
        callers = context_extend(reader->sink->keys, callers,
                                 (struct frame){FRAME_CALL, parse_location(reader, location),
                                                .name = parse_name(reader, name)});
        *text = text_after(*text, frame.size + 3);
    }
    return callers;
}

static bool split_header(struct text line, struct text *name, struct text *total, struct text *head)
{
    return text_split_last(line, ':', name, head) && text_split_last(*name, ':', name, total);
}

static void parse_header(struct llvm_text_reader *reader, struct text line)
{
    struct draft_function samples = {0};
    struct text name, total, head;

    if (!split_header(line, &name, &total, &head))
        input_fail(reader->input, "expected NAME:TOTAL:HEAD, or an indented line");
    deliver_function(reader);
    if (text_take_prefix(&name, "[")) {
        if (!text_take_suffix(&name, "]"))
            input_fail(reader->input, "the context lacks its closing bracket");
        reader->flags |= PROFILE_CONTEXTS;
        samples.context = take_callers(reader, &name);
    }
    samples.name = parse_name(reader, name);
    open_function(reader, samples, parse_number(reader, total, "total"));
    uint64_t entries = parse_number(reader, head, "head count");
    if (entries)
        add_count(reader, (struct draft_count){RECORD_HEAD, .count = entries});
}

static void parse_metadata(struct llvm_text_reader *reader, struct text line)
{
    if (text_take_prefix(&line, "!CFGChecksum:")) {
        reader->all_samples.items[array_last(&reader->open_functions)].checksum =
            parse_number(reader, line, "checksum");
        reader->flags |= PROFILE_PROBES;
    } else if (text_take_prefix(&line, "!Attributes:")) {
        uint64_t bits = parse_number(reader, line, "attributes");

        if (bits)
            add_count(reader, (struct draft_count){RECORD_ATTRIBUTES, .count = bits});
        reader->flags |= bits & ATTRIBUTE_SHOULD_INLINE ? PROFILE_PREINLINED : 0;
    } else if (!text_is(line, "!Flat")) {
        input_fail(reader->input,
                   "unknown metadata \"%.*s\": expected !CFGChecksum, !Attributes or !Flat",
                   TEXT_SHOWN(line));
    }
}

static bool is_digits(struct text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isdigit((unsigned char)text.data[i]))
            return false;
    return text.size > 0;
}

/* A name may hold spaces and colons: it runs up to the first word that ends in :COUNT. */
static void parse_targets(struct llvm_text_reader *reader, enum record_type type,
                          struct location location, struct text rest)
{
    const char *start = NULL;

    for (struct text word, before, count; text_take_word(&rest, &word);) {
        start = start ? start : word.data;
        if (!text_split_last(word, ':', &before, &count) || !is_digits(count))
            continue;
        struct text name = {start, (size_t)(count.data - 1 - start)};
        add_count(reader, (struct draft_count){type, .location = location,
                                               .target = parse_name(reader, name),
                                               .count = parse_number(reader, count, "count")});
        start = NULL;
    }
    if (start)
        input_fail(reader->input, "expected NAME:COUNT for each target");
}

static void parse_located(struct llvm_text_reader *reader, struct text line)
{
    struct text position, rest, word, name, total;

    if (!text_split(line, ':', &position, &line) || !text_trim(line).size)
        input_fail(reader->input, "expected LOCATION: COUNT, or LOCATION: NAME:TOTAL");
    struct location location = parse_location(reader, position);
    rest = line = text_trim(line);
    text_take_word(&rest, &word);
    if (text_is(word, "vtables")) {
        parse_targets(reader, RECORD_VTABLE, location, rest);
    } else if (is_digits(word) || !text_split_last(line, ':', &name, &total)) {
        add_count(reader, (struct draft_count){RECORD_LINE, .location = location,
                                               .count = parse_number(reader, word, "count")});
        parse_targets(reader, RECORD_TARGET, location, rest);
    } else {
        open_function(reader,
                      (struct draft_function){array_last(&reader->open_functions), location,
                                              .name = parse_name(reader, name)},
                      parse_number(reader, total, "total"));
    }
}

static void parse_line(struct llvm_text_reader *reader, struct text line)
{
    struct text content = text_trim(line);
    size_t depth = (size_t)(content.data - line.data);

    if (reader->input->line_unfinished && (!content.size || content.data[0] != '#'))
        remark("%s:%ju: the last line has no line end, so the file may have been cut",
               reader->input->name, (uintmax_t)reader->input->line);
    if (!content.size || content.data[0] == '#')
        return;
    if (depth == 0) {
        parse_header(reader, content);
        return;
    }
    if (memchr(line.data, '\t', depth))
        input_fail(reader->input, "indented with a tab; use one space for each level");
    /* As in LLVM, metadata that is indented too deep belongs to the innermost function. */
    if (content.data[0] == '!' && reader->open_functions.count)
        depth = MIN(depth, reader->open_functions.count);
    if (depth > reader->open_functions.count)
        input_fail(reader->input,
                   "indented by %zu, but at most %zu fits here; use one space for each level",
                   depth, reader->open_functions.count);
    reader->open_functions.count = depth;
    if (content.data[0] == '!')
        parse_metadata(reader, content);
    else
        parse_located(reader, content);
}

/* In a large profile each name costs several cache misses, which many names can wait for together.
 * Takes what lies before a colon, less leading numbers and spaces, for a name: a wrong guess only
 * wastes a little time. Returns how far it looked. */
static size_t prefetch_names(const struct keys *keys, struct text unread)
{
    enum { BATCH = 64, MOST_BYTES = 16 * 1024 };
    struct text rest = {unread.data, MIN(unread.size, MOST_BYTES)}, names[BATCH], before;
    size_t count = 0;

    while (count < BATCH && text_split(rest, ':', &before, &rest)) {
        while (before.size && (unsigned char)before.data[0] <= '9')
            before = text_after(before, 1);
        if (before.size)
            names[count++] = before;
    }
    names_prefetch(keys, names, count);
    return (size_t)(rest.data - unread.data);
}

void llvm_text_read(struct input *input, const struct record_sink *sink)
{
    struct llvm_text_reader reader = {.input = input, .sink = sink};
    uint64_t prefetched = 0;

    for (struct text line; input_line(input, &line);) {
        if (input->offset >= prefetched)
            prefetched = input->offset + prefetch_names(sink->keys, input_peek(input, 0));
        parse_line(&reader, line);
    }
    deliver_function(&reader);
    array_deinit(&reader.all_samples);
    array_deinit(&reader.counts);
    array_deinit(&reader.open_functions);
}

bool llvm_text_recognizes(struct input *input)
{
    struct text name, total, head;

    return split_header(input_peek_first_line(input), &name, &total, &head) &&
           is_digits(text_trim(total)) && is_digits(text_trim(head));
}
