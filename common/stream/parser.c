/* Finds a line's type and splits it into fields. */
#include "common/stream/parser.h"

#include <ctype.h>

void parser_fail(const struct parser *parser, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfail_at(parser->file, parser->line, format, arguments);
}

void parser_deinit(struct parser *parser)
{
    array_deinit(&parser->numbers);
    array_deinit(&parser->binaries);
    array_deinit(&parser->addresses);
    array_deinit(&parser->entries);
    buffer_deinit(&parser->unescaped);
    buffer_deinit(&parser->last_context_text);
    buffer_deinit(&parser->last_function.text);
}

struct fields {
    struct text items[RECORD_MAX_FIELDS + 1]; /* The type, then those that fit. */
    size_t count;
    bool tabs;
};

static void add_field(struct fields *fields, struct text text)
{
    if (fields->count < COUNT_OF(fields->items))
        fields->items[fields->count] = text;
    fields->count++;
}

/* awk and some editors turn tabs into spaces. If a name holds one, the count of fields shows it. */
static void split(struct text line, struct fields *fields)
{
    struct text word;

    fields->count = 0;
    for (const char *tab; (tab = memchr(line.data, '\t', line.size));) {
        size_t size = (size_t)(tab - line.data);

        add_field(fields, text_trim((struct text){line.data, size}));
        line = text_after(line, size + 1);
    }
    fields->tabs = fields->count > 0;
    if (fields->tabs)
        add_field(fields, text_trim(line));
    else
        while (text_take_word(&line, &word))
            add_field(fields, word);
}

static _Noreturn void fail_type(const struct parser *parser, struct text word)
{
    struct text before, after;
    uint64_t number;
    const char *hint = "see profpipe-stream(5)";

    if (text_split_last(word, ':', &before, &after) &&
        (!before.size || text_to_decimal(after, &number)))
        hint = "if this is a compiler's profile, run ingest on it first";
    else if (memchr(word.data, ',', word.size) || memchr(word.data, ';', word.size) ||
             memchr(word.data, ' ', word.size))
        hint = "fields are separated by tabs";
    else if (text_to_hex(word, &number))
        hint = "if this is perf script text, run perf2ranges on it first";
    parser_fail(parser, "unknown record type \"%.*s\"; %s", TEXT_SHOWN(word), hint);
}

static enum record_type find_type(const struct parser *parser, struct text word)
{
    if (text_equal(word, record_schemas[parser->record.type].spelling))
        return parser->record.type;
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        struct text spelling = record_schemas[type].spelling;

        if (word.size == spelling.size &&
            tolower((unsigned char)word.data[0]) == spelling.data[0] &&
            strncasecmp(word.data, spelling.data, word.size) == 0)
            return type;
    }
    fail_type(parser, word);
}

static _Noreturn void fail_field_count(const struct parser *parser, const struct fields *fields)
{
    const struct record_schema *schema = &record_schemas[parser->record.type];
    char titles[128] = "", *end = titles;

    for (size_t i = 0; i < schema->field_count; i++)
        end = stpcpy(stpcpy(end, " "), schema->fields[i].title);
    parser_fail(parser, "expected \"%s%s\" with tabs between the %zu fields, found %zu%s",
                schema->spelling.data, titles, schema->field_count + 1, fields->count,
                fields->tabs ? "" : " and no tab");
}

static const char *expected_form(enum field_kind kind)
{
    static const char *const forms[] = {
        [FIELD_NUMBER] = "a whole decimal number below 2^64",
        [FIELD_ADDRESS] = "a hexadecimal number",
        [FIELD_LOCATION] = "OFFSET or OFFSET.DISCRIMINATOR",
        [FIELD_HOTNESS] = "warm or hot",
        [FIELD_NAME] = "a name, or md5: and 16 hexadecimal digits",
        [FIELD_CONTEXT] = "-, #ID, or frames such as main:3 joined by \" @ \"",
        [FIELD_ID] = "#ID",
        [FIELD_FRAME] = "NAME:LOCATION, NAME:LOCATION:inline or BINARY:0xADDRESS",
        [FIELD_VECTOR] = "decimal numbers joined by commas",
        [FIELD_STACK] = "addresses in the listed binaries, joined by commas",
        [FIELD_BRANCHES] = "FROM>TO pairs in the listed binaries, joined by commas",
    };

    return forms[kind] ? forms[kind] : "some text";
}

static void check_fields_agree(const struct parser *parser)
{
    const struct record *record = &parser->record;

    if (record->type != RECORD_COUNTERS && record->type != RECORD_BITMAP)
        return;
    if (record->size != record->vector.count)
        parser_fail(parser, "SIZE is %ju, but %zu numbers follow", (uintmax_t)record->size,
                    record->vector.count);
    if (record->type == RECORD_BITMAP)
        ARRAY_EACH(byte, &record->vector)
            if (*byte > UINT8_MAX)
                parser_fail(parser, "invalid BYTES: %ju is above 255", (uintmax_t)*byte);
}

/* The quick way for a well-formed line with the same function key as the one before, whose results
 * are still in place. */
static bool parse_with_last_key(struct parser *parser, struct text line)
{
    struct text key = buffer_text(&parser->last_function.text), word = {line.data, 0};
    enum record_type type = RECORD_FUNCTION;

    while (word.size < line.size && line.data[word.size] != '\t')
        word.size++;
    line = text_after(line, word.size);
    if (!key.size || line.size < key.size || memcmp(line.data, key.data, key.size) != 0)
        return false;
    while (word.size != record_schemas[type].spelling.size ||
           word.data[0] != record_schemas[type].spelling.data[0])
        if (!record_has_function_key(++type))
            return false;
    const struct record_schema *schema = &record_schemas[type];
    if (!text_equal(word, schema->spelling))
        return false;
    const char *next = line.data + key.size, *end = line.data + line.size;
    for (size_t i = FUNCTION_KEY_FIELDS;; next++) {
        struct text field = {next, 0};

        while (next < end && *next != '\t' && *next != ' ')
            next++;
        field.size = (size_t)(next - field.data);
        bool is_last = i + 1 == schema->field_count;
        if (!field.size || (is_last ? next < end : next == end || *next == ' ') ||
            !parser_parse_field(parser, &schema->fields[i++], field))
            return false;
        if (is_last)
            break;
    }
    parser->record.type = type;
    parser->record.context = parser->last_function.context;
    return true;
}

static void remember_key(struct parser *parser, const struct fields *fields)
{
    const char *start = fields->items[0].data + fields->items[0].size;

    if (!fields->tabs || fields->count <= FUNCTION_KEY_FIELDS + 1 ||
        !record_has_function_key(parser->record.type))
        return;
    buffer_add(&parser->last_function.text, start,
               (size_t)(fields->items[FUNCTION_KEY_FIELDS + 1].data - start));
    parser->last_function.context = parser->record.context;
}

void parser_parse(struct parser *parser, struct text line)
{
    struct fields fields;

    if (parse_with_last_key(parser, line))
        return;
    parser->last_function.text.size = 0;
    fields.items[0] = line;
    split(line, &fields);
    parser->record.type = find_type(parser, fields.items[0]);
    parser->record.context = NULL;
    parser->context_is_id = false;
    const struct record_schema *schema = &record_schemas[parser->record.type];
    if (fields.count != schema->field_count + 1)
        fail_field_count(parser, &fields);
    for (size_t i = 1; i < fields.count; i++) {
        const struct field_schema *field = &schema->fields[i - 1];

        if (!fields.items[i].size || !parser_parse_field(parser, field, fields.items[i]))
            parser_fail(parser, "invalid %s \"%.*s\": expected %s", field->title,
                        TEXT_SHOWN(fields.items[i]), expected_form(field->kind));
    }
    check_fields_agree(parser);
    remember_key(parser, &fields);
}
