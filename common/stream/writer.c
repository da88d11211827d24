#include "common/stream/writer.h"

#include "common/stream/print.h"

void writer_start(struct writer *writer, struct output output)
{
    *writer = (struct writer){.output = output};
    output_printf(&writer->output, "%s\t%d\n", STREAM_OPENING, STREAM_VERSION);
}

void writer_open(struct writer *writer, const char *path)
{
    struct output output;

    output_open(&output, path);
    writer_start(writer, output);
}

static void define(struct writer *writer, const struct context *context)
{
    /* A parent is made before its children, so its id is lower. */
    while (writer->defined.count <= context->id)
        array_push(&writer->defined, false);
    for (; context_has_id(context) && !writer->defined.items[context->id];
         context = context->parent) {
        writer->defined.items[context->id] = true;
        array_push(&writer->pending, context);
    }
    while (writer->pending.count)
        print_definition(&writer->output.buffer, writer->pending.items[--writer->pending.count]);
}

static void put_with_function_key(struct writer *writer, const struct record *record)
{
    struct written_function *last = &writer->last_function;
    struct buffer *out = &writer->output.buffer;

    if (record->function != last->function || record->context != last->context ||
        record->checksum != last->checksum) {
        last->context = record->context;
        last->function = record->function;
        last->checksum = record->checksum;
        last->text.size = 0;
        print_function_key(&last->text, record->context, record->function, record->checksum, false);
    }
    buffer_add_text(out, record_schemas[record->type].spelling);
    buffer_add_text(out, buffer_text(&last->text));
    print_rest(out, record, FUNCTION_KEY_FIELDS);
}

void writer_put(struct writer *writer, const struct record *record)
{
    if (context_has_id(record->context))
        define(writer, record->context);
    if (record_has_function_key(record->type))
        put_with_function_key(writer, record);
    else
        print_record(&writer->output.buffer, record);
    output_drain(&writer->output);
}

void writer_put_printed_sample(struct writer *writer, struct text fields, uint64_t count)
{
    struct buffer *out = &writer->output.buffer;

    buffer_add_text(out, record_schemas[RECORD_SAMPLE].spelling);
    buffer_add_char(out, '\t');
    buffer_add_text(out, fields);
    print_rest(out, &(struct record){RECORD_SAMPLE, .count = count}, SAMPLE_FIELDS);
    output_drain(&writer->output);
}

void writer_put_skipped(struct writer *writer, struct keys *keys, const struct label *binary,
                        const char *unit, const char *reason, uint64_t count)
{
    if (count)
        writer_put(writer,
                   &(struct record){RECORD_SKIPPED, .binary = binary,
                                    .unit = label_of(keys, text_of(unit)),
                                    .label = label_of(keys, text_of(reason)), .count = count});
}

void writer_close(struct writer *writer)
{
    output_printf(&writer->output, "%s\n", STREAM_END);
    output_close(&writer->output);
    array_deinit(&writer->defined);
    array_deinit(&writer->pending);
    buffer_deinit(&writer->last_function.text);
}
