#include "common/stream/writer.h"

#include "common/stream/spell.h"

void writer_open(struct writer *writer, const char *path)
{
    *writer = (struct writer){0};
    output_open(&writer->output, path);
    output_printf(&writer->output, "%s\t%d\n", STREAM_OPENING, STREAM_VERSION);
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
        spell_definition(&writer->output.buffer, writer->pending.items[--writer->pending.count]);
}

static void spell_fields(struct buffer *out, const struct record *record, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        buffer_add_char(out, '\t');
        spell_field(out, record, &record_schemas[record->type].fields[i], false);
    }
}

static void put_with_body(struct writer *writer, const struct record *record)
{
    const struct record_schema *schema = &record_schemas[record->type];
    const struct record *last = &writer->last_body;
    struct buffer *out = &writer->output.buffer;

    if (record->function != last->function || record->context != last->context ||
        record->checksum != last->checksum) {
        writer->last_body = *record;
        writer->last_body_text.size = 0;
        spell_fields(&writer->last_body_text, record, 0, BODY_FIELDS);
    }
    buffer_add_text(out, schema->spelling);
    buffer_add_text(out, buffer_text(&writer->last_body_text));
    spell_fields(out, record, BODY_FIELDS, schema->field_count);
    buffer_add_char(out, '\n');
}

void writer_put(struct writer *writer, const struct record *record)
{
    if (context_has_id(record->context))
        define(writer, record->context);
    if (record_has_body(record->type))
        put_with_body(writer, record);
    else
        spell_record(&writer->output.buffer, record, false);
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
    buffer_deinit(&writer->last_body_text);
}
