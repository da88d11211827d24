#include "filters/aggregate/merged_records.h"

#include "common/stream/print.h"

void merged_records_init(struct merged_records *merged, struct keys *keys, bool expand)
{
    field_ids_init(&merged->ids, keys, expand);
    sample_table_init(&merged->sample_table, &merged->ids);
    counter_table_init(&merged->counters, &merged->ids);
    record_table_init(&merged->records, &merged->ids);
}

void merged_records_deinit(struct merged_records *merged)
{
    record_table_deinit(&merged->records);
    counter_table_deinit(&merged->counters);
    sample_table_deinit(&merged->sample_table);
    field_ids_deinit(&merged->ids);
}

void merged_records_add(struct merged_records *merged, const struct record *record,
                        struct weight weight)
{
    if (record_has_function_key(record->type))
        sample_table_add(&merged->sample_table, record, weight);
    else if (record_is_instrumentation(record->type))
        counter_table_add(&merged->counters, record, weight);
    else
        record_table_add(&merged->records, record, weight);
}

static void add_unweighted(const struct record_sink *sink, const struct record *record)
{
    merged_records_add(sink->state, record, (struct weight){1, 1});
}

struct record_sink merged_records_sink(struct merged_records *merged)
{
    return (struct record_sink){merged->ids.keys, add_unweighted, .state = merged};
}

/* Those with an id that are in a key, or are an ancestor of one that is. */
static context_path contexts_to_define(const struct merged_records *merged)
{
    size_t count = merged->ids.keys->contexts.count;
    bool *used = xcalloc(count + 1, sizeof *used);
    context_path contexts = {0};

    record_table_mark_contexts(&merged->records, used);
    sample_table_mark_contexts(&merged->sample_table, used);
    /* A parent's field id is below its children's. */
    for (uint32_t id = (uint32_t)count; id > 0; id--) {
        const struct context *context = field_id_context(&merged->ids, id);

        if (used[id] && context_has_id(context)) {
            used[field_id_of_context(context->parent)] = true;
            array_push(&contexts, context);
        }
    }
    free(used);
    return contexts;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE((*(const struct context *const *)a)->hash,
                   (*(const struct context *const *)b)->hash);
}

static void write_definitions(const struct merged_records *merged, struct output *output)
{
    context_path contexts = contexts_to_define(merged);

    array_sort(&contexts, compare_ids);
    ARRAY_EACH(context, &contexts) {
        print_definition(&output->buffer, *context);
        output_drain(output);
    }
    array_deinit(&contexts);
}

static int compare_types(const void *a, const void *b)
{
    return strcmp(record_spelling(*(const enum record_type *)a),
                  record_spelling(*(const enum record_type *)b));
}

void merged_records_write(struct merged_records *merged, struct output *output)
{
    enum record_type types[RECORD_TYPE_COUNT];

    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        types[type] = type;
    qsort(types, COUNT_OF(types), sizeof *types, compare_types);
    record_table_close(&merged->records);
    field_ids_rank(&merged->ids);
    sample_table_sort(&merged->sample_table);
    counter_table_sort(&merged->counters);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (record_has_function_key(types[i]))
            sample_table_write(&merged->sample_table, types[i], output);
        else if (record_is_instrumentation(types[i]))
            counter_table_write(&merged->counters, types[i], output);
        else if (types[i] != RECORD_CONTEXT)
            record_table_write(&merged->records, types[i], output);
        else if (!merged->ids.expand)
            write_definitions(merged, output);
}
