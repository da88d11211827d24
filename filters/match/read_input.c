#include "filters/match/read_input.h"

void read_input(struct match_input *input, struct keys *keys, struct reader *reader,
                struct writer *writer)
{
    bool has_addresses = false, has_counters = false;

    *input = (struct match_input){0};
    profile_init(&input->profile, keys);
    for (const struct record *record; (record = reader_next(reader));) {
        has_addresses |= record_holds_addresses(record->type);
        has_counters |= record_is_instrumentation(record->type);
        if (record->type == RECORD_SOURCE)
            array_push(&input->sources, *record);
        else if (!profile_take(&input->profile, reader, record))
            writer_put(writer, record);
    }
    profile_finalize(&input->profile);
    if (!input->profile.all_samples.count && has_addresses)
        fail("the input holds addresses, not a profile; put symbolize, with the binary that was "
             "recorded, before match");
    if (!input->profile.all_samples.count && has_counters)
        fail("the input is an instrumentation profile; only sample profiles can be matched");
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
