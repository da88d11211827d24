#include "common/stream/reader.h"

#include "common/stream/lookahead.h"

#include <sys/stat.h>
#include <unistd.h>

struct context_definition {
    uint64_t key;                  /* The id. */
    const struct context *context; /* NULL until all its ancestors are defined. */
    struct waiting_definition *waiting;
};

struct waiting_definition {
    uint64_t parent;
    struct frame frame;
    const char *file;
    uint64_t line;
};

void reader_open(struct reader *reader, struct keys *keys, char *const *paths, size_t path_count,
                 bool fragment)
{
    *reader = (struct reader){.paths = path_count ? paths : NULL,
                              .input_count = MAX(path_count, 1),
                              .fragment = fragment,
                              .parser.keys = keys,
                              .definitions = TABLE_OF(struct context_definition)};
}

static const char *path_of(const struct reader *reader, size_t position)
{
    return reader->paths ? reader->paths[position] : "-";
}

void reader_allow_rewind(struct reader *reader)
{
    reader->copies = xcalloc(reader->input_count, sizeof *reader->copies);
    for (size_t i = 0; i < reader->input_count; i++) {
        const char *path = path_of(reader, i);
        struct stat status;

        if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            continue;
        input_open(&reader->copies[i], path);
        input_make_seekable(&reader->copies[i]);
    }
}

void reader_rewind(struct reader *reader)
{
    reader->next_input = reader->next_deferred = reader->deferred.count = 0;
}

static void reopen_copy(struct input *input, const struct input *copy)
{
    *input = (struct input){.name = copy->name, .fd = dup(copy->fd)};
    if (input->fd < 0)
        fail_errno("%s", copy->name);
    input_seek(input, 0);
}

void reader_close(struct reader *reader)
{
    if (reader->reading)
        input_close(&reader->framing.input);
    for (size_t i = 0; reader->copies && i < reader->input_count; i++)
        if (reader->copies[i].name)
            input_close(&reader->copies[i]);
    free(reader->copies);
    parser_deinit(&reader->parser);
    table_deinit(&reader->definitions);
    array_deinit(&reader->chain);
    array_deinit(&reader->deferred);
    arena_deinit(&reader->deferred_text);
}

void reader_fail(const struct reader *reader, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfail_at(reader->parser.file, reader->parser.line, format, arguments);
}

static const struct context *extend(struct reader *reader, const struct context *parent,
                                    struct frame frame)
{
    if (context_depth(parent) == CONTEXT_MAX_DEPTH)
        reader_fail(reader, "the context is deeper than the limit of %d frames", CONTEXT_MAX_DEPTH);
    return context_extend(reader->parser.keys, parent, frame);
}

/* NULL while the id or an ancestor is undefined. Those that wait for it are left in the chain. */
static const struct context *resolve(struct reader *reader, uint64_t id)
{
    struct context_definition *definition;

    reader->chain.count = 0;
    while ((definition = table_find(&reader->definitions, &id)) && !definition->context) {
        if (reader->chain.count == CONTEXT_MAX_DEPTH)
            reader_fail(reader,
                        "the context is its own ancestor, or deeper than the limit of %d frames",
                        CONTEXT_MAX_DEPTH);
        array_push(&reader->chain, definition);
        id = definition->waiting->parent;
    }
    const struct context *context = definition ? definition->context : NULL;
    while (context && reader->chain.count) {
        definition = reader->chain.items[--reader->chain.count];
        context = definition->context = extend(reader, context, definition->waiting->frame);
    }
    return context;
}

/* Like resolve, but it gives up early: on shuffled input, most walks are in vain. */
static const struct context *resolve_if_ready(struct reader *reader, uint64_t id)
{
    struct context_definition *definition = table_find(&reader->definitions, &id);

    if (!definition || definition->context)
        return definition ? definition->context : NULL;
    enum { SHORT_WALK = 256 };
    const struct context_definition *ancestor = definition;
    for (size_t steps = 0; ancestor && !ancestor->context && steps < SHORT_WALK; steps++)
        ancestor = table_find(&reader->definitions, &ancestor->waiting->parent);
    return ancestor && ancestor->context ? resolve(reader, id) : NULL;
}

static const struct context *resolve_or_fail(struct reader *reader, uint64_t id)
{
    const struct context *context = resolve(reader, id);

    if (context)
        return context;
    if (reader->chain.count) {
        reader->parser.file = array_last(&reader->chain)->waiting->file;
        reader->parser.line = array_last(&reader->chain)->waiting->line;
    }
    reader_fail(reader, "undefined context id: its \"context\" line is missing; keep those lines, "
                        "or run aggregate --expand before filtering");
}

/* False if the line cannot be checked against an earlier definition yet. */
static bool define(struct reader *reader, bool last_chance)
{
    const struct parser *parser = &reader->parser;
    const struct record *record = &parser->record;
    struct context_definition *definition = table_insert(&reader->definitions, &record->value);
    struct waiting_definition *waiting = definition->waiting;
    bool known = definition->context || waiting;

    if (parser->context_is_id && !record->context) {
        if (known)
            return waiting && waiting->parent == parser->context_id &&
                   frame_equal(&waiting->frame, &record->frame);
        definition->waiting = arena_alloc(&reader->deferred_text, sizeof *waiting);
        *definition->waiting = (struct waiting_definition){parser->context_id, record->frame,
                                                           parser->file, parser->line};
        return true;
    }
    const struct context *context = extend(reader, record->context, record->frame);
    if (!known)
        definition->context = context;
    const struct context *earlier = last_chance ? resolve_or_fail(reader, record->value)
                                                : resolve_if_ready(reader, record->value);
    if (earlier && earlier != context)
        reader_fail(reader, "this id was already defined as another context");
    return earlier != NULL;
}

static void open_next_input(struct reader *reader)
{
    reader->source = reader->next_input++;
    reader->framing = (struct framing){.fragment = reader->fragment};
    if (reader->copies && reader->copies[reader->source].name)
        reopen_copy(&reader->framing.input, &reader->copies[reader->source]);
    else
        input_open(&reader->framing.input, path_of(reader, reader->source));
    reader->parser.file = reader->framing.input.name;
    reader->parser.line = 0;
    reader->reading = true;
    reader->looked_ahead = 0;
}

static bool next_line(struct reader *reader, struct text *line)
{
    while (reader->reading || reader->next_input < reader->input_count) {
        bool is_stream = true;

        if (!reader->reading) {
            open_next_input(reader);
            is_stream = !reader->read_other_format ||
                        !reader->read_other_format(reader, &reader->framing.input);
        }
        if (is_stream && framing_next(&reader->framing, line)) {
            struct input *input = &reader->framing.input;

            reader->parser.line = input->line;
            if (input->offset >= reader->looked_ahead)
                reader->looked_ahead =
                    input->offset + look_ahead(reader->parser.keys, input_peek(input, 0));
            return true;
        }
        input_close(&reader->framing.input);
        reader->reading = false;
    }
    return false;
}

static void defer(struct reader *reader, struct text line)
{
    line.data = arena_copy(&reader->deferred_text, line.data, line.size);
    array_push(&reader->deferred, (struct deferred_line){line, reader->parser.file,
                                                         reader->parser.line, reader->source});
}

static const struct record *next_deferred(struct reader *reader)
{
    struct parser *parser = &reader->parser;

    while (reader->next_deferred < reader->deferred.count) {
        const struct deferred_line *line = &reader->deferred.items[reader->next_deferred++];

        reader->source = line->source;
        parser->file = line->file;
        parser->line = line->line;
        parser_parse(parser, line->text);
        if (parser->context_is_id)
            parser->record.context = resolve_or_fail(reader, parser->context_id);
        if (parser->record.type != RECORD_CONTEXT)
            return &parser->record;
        define(reader, true);
    }
    TABLE_EACH(struct context_definition, definition, &reader->definitions)
        if (!definition->context) {
            parser->file = definition->waiting->file;
            parser->line = definition->waiting->line;
            resolve_or_fail(reader, definition->key);
        }
    return NULL;
}

const struct record *reader_next(struct reader *reader)
{
    struct parser *parser = &reader->parser;

    for (struct text line; next_line(reader, &line);) {
        reader->can_resume = true;
        parser_parse(parser, line);
        reader->can_resume = false;
        if (parser->context_is_id) {
            if (!reader->last_context || reader->last_id != parser->context_id)
                reader->last_context = resolve_if_ready(reader, parser->context_id);
            reader->last_id = parser->context_id;
            parser->record.context = reader->last_context;
        }
        if (parser->record.type == RECORD_CONTEXT) {
            if (!define(reader, false))
                defer(reader, line);
        } else if (parser->context_is_id && !parser->record.context) {
            defer(reader, line);
        } else {
            return &parser->record;
        }
    }
    return next_deferred(reader);
}
