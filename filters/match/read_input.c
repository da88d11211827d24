#include "filters/match/read_input.h"

#include "common/format/load.h"

struct input_reader {
    struct match_input *input;
    struct writer *writer;
    bool only_profile, has_addresses, has_counters, symbolized_only;
    ARRAY(struct record)
    about_binaries; /* With only_profile: held until it is known whose they are. */
};

static void take_record(const struct record_sink *sink, const struct record *record)
{
    struct input_reader *reader = sink->state;
    enum record_type type = record->type;

    reader->has_addresses |= record_holds_addresses(type);
    reader->has_counters |= record_is_instrumentation(type);
    reader->symbolized_only |= reader->only_profile && type == RECORD_SYMBOLIZED;
    if (type == RECORD_SOURCE)
        array_push(&reader->input->sources, *record);
    else if (profile_take(&reader->input->profile, sink->reader, record) || !reader->writer)
        return;
    else if (reader->only_profile && (type == RECORD_BINARY || type == RECORD_SYMBOLIZED ||
                                      type == RECORD_SKIPPED || type == RECORD_WEIGHT))
        array_push(&reader->about_binaries, *record);
    else if (!reader->only_profile || !(record_holds_addresses(type) || type == RECORD_SAMPLES))
        writer_put(reader->writer, record);
}

static void write_about_symbolized(struct input_reader *reader, const struct keys *keys)
{
    bool *symbolized = xcalloc(keys->labels.count, sizeof *symbolized);

    ARRAY_EACH(record, &reader->about_binaries)
        symbolized[record->binary->id] |= record->type == RECORD_SYMBOLIZED;
    ARRAY_EACH(record, &reader->about_binaries)
        if (symbolized[record->binary->id])
            writer_put(reader->writer, record);
    array_deinit(&reader->about_binaries);
    free(symbolized);
}

void read_input(struct match_input *input, struct keys *keys, const struct cli *cli,
                struct writer *writer, bool only_profile)
{
    struct input_reader reader = {input, writer, .only_profile = only_profile};

    *input = (struct match_input){0};
    profile_init(&input->profile, keys);
    load_records(cli->operands, cli->operand_count, cli->fragment,
                 (struct record_sink){keys, take_record, .state = &reader});
    profile_finalize(&input->profile);
    /* With only_profile, a build that has hardly any samples may well give none. */
    if (!input->profile.all_samples.count && reader.has_addresses && !reader.symbolized_only)
        fail("the input holds addresses, not a profile; put symbolize, with the binary that was "
             "recorded, before match");
    if (!input->profile.all_samples.count && reader.has_counters)
        fail("the input is an instrumentation profile; only sample profiles can be matched");
    write_about_symbolized(&reader, keys);
}

void match_input_deinit(struct match_input *input)
{
    profile_deinit(&input->profile);
    array_deinit(&input->sources);
}

/* Where the new binary has the function; unchanged if that is unknown or the same. */
static void move_source(struct function_map *map, struct record *record,
                        const struct name *new_name)
{
    const struct indexed_function *indexed = binary_index_function(&map->new, new_name);
    const struct name *name = function_map_name_for_profile(map, new_name);

    if (indexed->source_scope &&
        (name != record->function || indexed->source_scope->first_line != record->value)) {
        const char *file = scope_file_name(indexed->source_host, indexed->source_scope);

        record->value = indexed->source_scope->first_line;
        if (file)
            record->label = label_of(map->profile->keys, text_of(file));
    }
    record->function = name;
}

void write_sources(const struct match_input *input, struct function_map *map, struct writer *writer)
{
    ARRAY_EACH(source, &input->sources) {
        const struct name *name = function_map_name(map, source->function);
        const struct name *new_name = function_map_new_name(map, name);
        struct record record = *source;

        if (new_name)
            move_source(map, &record, new_name);
        if (function_map_entry(map, name)->missing_reason != MISSING_GONE)
            writer_put(writer, &record);
    }
}
