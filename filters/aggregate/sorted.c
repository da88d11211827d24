#include "filters/aggregate/sorted.h"

#include "common/base/progress.h"
#include "common/stream/framing.h"
#include "common/stream/parser.h"
#include "common/stream/print.h"
#include "filters/aggregate/merged_records.h"

/* Lines are parsed only to check them, so their keys are dropped after this much text. */
enum { TEXT_BETWEEN_RESETS = 256 * 1024 };

/* The lines with one key. */
struct equal_key_run {
    struct buffer key; /* As it was spelled, up to the value. Empty before the first line. */
    const struct record_schema *schema;
    uint64_t number;
    ARRAY(uint64_t) vector;
};

static struct text key_of(struct text line, const struct record_schema *schema)
{
    struct text key = line, value;

    if (!value_field(schema))
        return line;
    if (!text_split_last(line, '\t', &key, &value))
        text_split_last(line, ' ', &key, &value);
    key.size++;
    return key;
}

static void write_run(const struct equal_key_run *run, struct output *output)
{
    if (!run->key.size)
        return;
    struct record merged = {.count = run->number, .vector = {run->vector.items, run->vector.count}};
    buffer_add_text(&output->buffer, buffer_text(&run->key));
    if (value_field(run->schema))
        print_field(&output->buffer, &merged, value_field(run->schema));
    buffer_add_char(&output->buffer, '\n');
    output_drain(output);
}

static void start_run(struct equal_key_run *run, struct text key,
                      const struct record_schema *schema)
{
    run->key.size = run->vector.count = 0;
    buffer_add_text(&run->key, key);
    run->schema = schema;
    run->number = 0;
}

static void add_value(struct equal_key_run *run, const struct record *record, struct weight weight)
{
    const struct field_schema *value = value_field(run->schema);

    if (value && value->kind == FIELD_VECTOR) {
        while (run->vector.count < record->vector.count)
            array_push(&run->vector, 0);
        merge_vector(run->vector.items, record->vector, run->schema->merge, weight);
    } else if (value) {
        merge_number(&run->number, record->count, run->schema->merge, weight);
    }
}

static void add_line(struct equal_key_run *run, const struct parser *parser, struct text line,
                     struct weight weight, struct output *output)
{
    const struct record_schema *schema = &record_schemas[parser->record.type];
    struct text key = key_of(line, schema);
    int order = text_compare(buffer_text(&run->key), key);

    if (order > 0)
        parser_fail(parser, "the line is out of order; --sorted reads the output of LC_ALL=C sort");
    if (order < 0 || !run->schema) {
        write_run(run, output);
        start_run(run, key, schema);
    }
    add_value(run, &parser->record, weight);
}

static void forget_keys(struct parser *parser)
{
    parser_deinit(parser);
    keys_deinit(parser->keys);
    *parser = (struct parser){.keys = parser->keys, .file = parser->file};
}

/* They sort after all other records. */
static void write_weights(struct sampling *sampling, struct weight weight, struct output *output)
{
    struct keys keys = {0};
    struct merged_records merged;

    merged_records_init(&merged, &keys, false);
    finish_sampling(sampling, weight, merged_records_sink(&merged));
    merged_records_write(&merged, output);
    merged_records_deinit(&merged);
    keys_deinit(&keys);
}

void reduce_sorted(const char *path, bool fragment, struct weight weight, struct writer *writer)
{
    struct framing framing = {.fragment = fragment};
    struct keys keys = {0};
    struct equal_key_run run = {0};
    struct sampling sampling = {0};
    struct progress progress;
    uint64_t last_reset = 0;

    progress_start(&progress, "lines", 0);
    input_open(&framing.input, path);
    struct parser parser = {.keys = &keys, .file = framing.input.name};
    for (struct text line; framing_next(&framing, &line);) {
        parser.line = framing.input.line;
        parser_parse(&parser, line);
        if (!note_sampling(&sampling, &parser.record, weight))
            add_line(&run, &parser, line, weight, &writer->output);
        if (framing.input.offset - last_reset > TEXT_BETWEEN_RESETS) {
            forget_keys(&parser);
            last_reset = framing.input.offset;
            progress_update(&progress, parser.line);
        }
    }
    progress_finish(&progress);
    write_run(&run, &writer->output);
    write_weights(&sampling, weight, &writer->output);
    forget_keys(&parser);
    buffer_deinit(&run.key);
    array_deinit(&run.vector);
    input_close(&framing.input);
}
