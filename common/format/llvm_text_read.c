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

static const struct name *parse_name(struct llvm_text_reader *parse, struct text text)
{
    uint64_t guid;

    if (!text.size)
        input_fail(parse->input, "a name is missing");
    return llvm_text_is_hash(text, &guid) ? name_of_guid(parse->sink->keys, guid)
                                          : name_of(parse->sink->keys, text);
}

static uint64_t parse_number(struct llvm_text_reader *parse, struct text text, const char *what)
{
    uint64_t number;

    if (!text_to_decimal(text_trim(text), &number))
        input_fail(parse->input, "invalid %s \"%.*s\": expected a whole number below 2^64", what,
                   TEXT_SHOWN(text));
    return number;
}

static struct location parse_location(struct llvm_text_reader *parse, struct text text)
{
    struct location location;

    if (!location_parse(text, &location) || location.offset > LLVM_MAX_OFFSET)
        input_fail(parse->input,
                   "invalid location \"%.*s\": expected OFFSET or OFFSET.DISCRIMINATOR, with an "
                   "offset of at most %d",
                   TEXT_SHOWN(text), LLVM_MAX_OFFSET);
    return location;
}

static void deliver_function(struct llvm_text_reader *parse)
{
    sink_put_flags(parse->sink, parse->flags & ~parse->flags_delivered);
    parse->flags_delivered = parse->flags;
    for (size_t i = 1; i < parse->all_samples.count; i++) {
        struct draft_function *samples = &parse->all_samples.items[i];
        const struct draft_function *parent = &parse->all_samples.items[samples->parent];
        struct frame frame = {FRAME_INLINE, samples->site, .name = parent->name,
                              .checksum = parent->checksum};

        samples->context = context_extend(parse->sink->keys, parent->context, frame);
    }
    struct record record = {0};
    ARRAY_EACH(count, &parse->counts) {
        const struct draft_function *samples = &parse->all_samples.items[count->samples];

        record.type = count->type;
        record.context = samples->context;
        record.function = samples->name;
        record.checksum = samples->checksum;
        record.location = count->location;
        record.target = count->target;
        record.count = count->count;
        sink_put(parse->sink, &record);
    }
    parse->all_samples.count = parse->counts.count = parse->open_functions.count = 0;
}

/* To the innermost open function profile. */
static void add_count(struct llvm_text_reader *parse, struct draft_count count)
{
    count.samples = array_last(&parse->open_functions);
    array_push(&parse->counts, count);
}

static void open_samples(struct llvm_text_reader *parse, struct draft_function samples,
                         uint64_t total)
{
    if (parse->open_functions.count > PROFILE_MAX_NESTING)
        input_fail(parse->input, "inlinees are nested deeper than the limit of %d",
                   PROFILE_MAX_NESTING);
    array_push(&parse->open_functions, (uint32_t)parse->all_samples.count);
    array_push(&parse->all_samples, samples);
    add_count(parse, (struct draft_count){RECORD_FUNCTION, .count = total});
}

/* Takes "main:3.1 @ foo:2 @ " off the front, which leaves the function. */
static const struct context *take_callers(struct llvm_text_reader *parse, struct text *text)
{
    const struct context *callers = NULL;

    for (const char *at; (at = memmem(text->data, text->size, " @ ", 3));) {
        struct text frame = {text->data, (size_t)(at - text->data)}, name, location;

        if (!text_split_last(frame, ':', &name, &location))
            input_fail(parse->input, "invalid caller \"%.*s\": expected NAME:LOCATION",
                       TEXT_SHOWN(frame));
        if (context_depth(callers) == CONTEXT_MAX_DEPTH)
            input_fail(parse->input, "the context is deeper than the limit of %d frames",
                       CONTEXT_MAX_DEPTH);
        callers = context_extend(parse->sink->keys, callers,
                                 (struct frame){FRAME_CALL, parse_location(parse, location),
                                                .name = parse_name(parse, name)});
        *text = text_after(*text, frame.size + 3);
    }
    return callers;
}

static bool split_header(struct text line, struct text *name, struct text *total, struct text *head)
{
    return text_split_last(line, ':', name, head) && text_split_last(*name, ':', name, total);
}

static void parse_header(struct llvm_text_reader *parse, struct text line)
{
    struct draft_function samples = {0};
    struct text name, total, head;

    if (!split_header(line, &name, &total, &head))
        input_fail(parse->input, "expected NAME:TOTAL:HEAD, or an indented line");
    deliver_function(parse);
    if (text_take_prefix(&name, "[")) {
        if (!text_take_suffix(&name, "]"))
            input_fail(parse->input, "the context lacks its closing bracket");
        parse->flags |= PROFILE_CONTEXTS;
        samples.context = take_callers(parse, &name);
    }
    samples.name = parse_name(parse, name);
    open_samples(parse, samples, parse_number(parse, total, "total"));
    uint64_t entries = parse_number(parse, head, "head count");
    if (entries)
        add_count(parse, (struct draft_count){RECORD_HEAD, .count = entries});
}

static void parse_metadata(struct llvm_text_reader *parse, struct text line)
{
    if (text_take_prefix(&line, "!CFGChecksum:")) {
        parse->all_samples.items[array_last(&parse->open_functions)].checksum =
            parse_number(parse, line, "checksum");
        parse->flags |= PROFILE_PROBES;
    } else if (text_take_prefix(&line, "!Attributes:")) {
        uint64_t bits = parse_number(parse, line, "attributes");

        if (bits)
            add_count(parse, (struct draft_count){RECORD_ATTRIBUTES, .count = bits});
        parse->flags |= bits & ATTRIBUTE_SHOULD_INLINE ? PROFILE_PREINLINED : 0;
    } else if (!text_is(line, "!Flat")) {
        input_fail(parse->input,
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
static void parse_targets(struct llvm_text_reader *parse, enum record_type type,
                          struct location location, struct text rest)
{
    const char *start = NULL;

    for (struct text word, before, count; text_take_word(&rest, &word);) {
        start = start ? start : word.data;
        if (!text_split_last(word, ':', &before, &count) || !is_digits(count))
            continue;
        struct text name = {start, (size_t)(count.data - 1 - start)};
        add_count(parse, (struct draft_count){type, .location = location,
                                              .target = parse_name(parse, name),
                                              .count = parse_number(parse, count, "count")});
        start = NULL;
    }
    if (start)
        input_fail(parse->input, "expected NAME:COUNT for each target");
}

static void parse_located(struct llvm_text_reader *parse, struct text line)
{
    struct text place, rest, word, name, total;

    if (!text_split(line, ':', &place, &line) || !text_trim(line).size)
        input_fail(parse->input, "expected LOCATION: COUNT, or LOCATION: NAME:TOTAL");
    struct location location = parse_location(parse, place);
    rest = line = text_trim(line);
    text_take_word(&rest, &word);
    if (text_is(word, "vtables")) {
        parse_targets(parse, RECORD_VTABLE, location, rest);
    } else if (is_digits(word) || !text_split_last(line, ':', &name, &total)) {
        add_count(parse, (struct draft_count){RECORD_LINE, .location = location,
                                              .count = parse_number(parse, word, "count")});
        parse_targets(parse, RECORD_TARGET, location, rest);
    } else {
        open_samples(parse,
                     (struct draft_function){array_last(&parse->open_functions), location,
                                             .name = parse_name(parse, name)},
                     parse_number(parse, total, "total"));
    }
}

static void parse_line(struct llvm_text_reader *parse, struct text line)
{
    struct text content = text_trim(line);
    size_t depth = (size_t)(content.data - line.data);

    if (!content.size || content.data[0] == '#')
        return;
    if (parse->input->line_unfinished)
        remark("%s:%ju: the last line has no line end, so the file may have been cut",
               parse->input->name, (uintmax_t)parse->input->line);
    if (depth == 0) {
        parse_header(parse, content);
        return;
    }
    if (memchr(line.data, '\t', depth))
        input_fail(parse->input, "indented with a tab; use one space for each level");
    if (depth > parse->open_functions.count)
        input_fail(parse->input,
                   "indented by %zu, but at most %zu fits here; use one space for each level",
                   depth, parse->open_functions.count);
    parse->open_functions.count = depth;
    if (content.data[0] == '!')
        parse_metadata(parse, content);
    else
        parse_located(parse, content);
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
    struct llvm_text_reader parse = {.input = input, .sink = sink};
    uint64_t prefetched = 0;

    for (struct text line; input_line(input, &line);) {
        if (input->offset >= prefetched)
            prefetched = input->offset + prefetch_names(sink->keys, input_peek(input, 0));
        parse_line(&parse, line);
    }
    deliver_function(&parse);
    array_deinit(&parse.all_samples);
    array_deinit(&parse.counts);
    array_deinit(&parse.open_functions);
}

bool llvm_text_recognizes(struct input *input)
{
    struct text name, total, head;

    return split_header(input_peek_first_line(input), &name, &total, &head) &&
           is_digits(text_trim(total)) && is_digits(text_trim(head));
}
