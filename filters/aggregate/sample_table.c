#include "filters/aggregate/sample_table.h"

#include "common/stream/print.h"

enum { LOCATION_FIELD = 3, TARGET_FIELD = 4, MAX_LOCATIONS = 1 << 27 };

_Static_assert(RECORD_VTABLE < 32, "a type must fit in an entry");

void sample_table_init(struct sample_table *sample_table, struct field_ids *ids)
{
    *sample_table = (struct sample_table){ids, .functions = TABLE_OF(struct function_counts)};
}

void sample_table_deinit(struct sample_table *sample_table)
{
    TABLE_EACH(struct function_counts, function, &sample_table->functions)
        array_deinit(&function->entries);
    table_deinit(&sample_table->functions);
    array_deinit(&sample_table->run);
}

static bool has_field(enum record_type type, size_t field)
{
    return field < record_schemas[type].field_count - 1;
}

/* By rank if `atoms` is given, and otherwise in any order that brings repeats together. */
static int compare_entries(const void *left, const void *right, void *ids)
{
    const struct count_entry *a = left, *b = right;
    uint32_t *const *ranks = ids ? ((const struct field_ids *)ids)->ranks : NULL;

    if (a->type != b->type)
        return COMPARE(a->type, b->type);
    if (a->location != b->location)
        return ranks ? COMPARE(ranks[ID_LOCATION][a->location], ranks[ID_LOCATION][b->location])
                     : COMPARE(a->location, b->location);
    if (a->target == b->target || !ranks)
        return COMPARE(a->target, b->target);
    return COMPARE(ranks[ID_NAME][a->target], ranks[ID_NAME][b->target]);
}

static void merge_repeats(struct function_counts *function, struct field_ids *ranked)
{
    struct count_entry *entries = function->entries.items, *kept = entries;

    qsort_r(entries, function->entries.count, sizeof *entries, compare_entries, ranked);
    for (size_t i = 1; i < function->entries.count; i++)
        if (compare_entries(kept, &entries[i], NULL) == 0)
            merge_number(&kept->count, entries[i].count, record_schemas[kept->type].merge,
                         (struct weight){1, 1});
        else
            *++kept = entries[i];
    function->entries.count = function->merged = (uint32_t)(kept + 1 - entries);
}

/* Profiles of one program mostly repeat each other's entries, in the same order. */
static size_t add_matching(struct function_counts *function, const count_entry_array *run)
{
    size_t same = 0;

    for (; same < MIN(run->count, function->entries.count) &&
           compare_entries(&function->entries.items[same], &run->items[same], NULL) == 0;
         same++)
        merge_number(&function->entries.items[same].count, run->items[same].count,
                     record_schemas[run->items[same].type].merge, (struct weight){1, 1});
    return same;
}

/* Repeats are merged whenever the list has doubled, so memory follows the distinct keys. */
static void end_run(struct sample_table *sample_table)
{
    struct function_counts *function = sample_table->current;

    if (!sample_table->run.count)
        return;
    size_t next = add_matching(function, &sample_table->run);
    array_reserve(&function->entries, function->entries.count + sample_table->run.count - next);
    for (; next < sample_table->run.count; next++)
        array_push(&function->entries, sample_table->run.items[next]);
    sample_table->run.count = 0;
    if (!function->merged)
        function->merged = (uint32_t)function->entries.count;
    else if (function->entries.count > 2 * (size_t)function->merged)
        merge_repeats(function, NULL);
}

static void start_run(struct sample_table *sample_table, const struct record *record)
{
    struct function_counts wanted = {.key = {record->context, record->function, record->checksum}};

    end_run(sample_table);
    sample_table->current = table_insert(&sample_table->functions, &wanted);
    for (size_t i = 0; i < FUNCTION_KEY_FIELDS; i++)
        sample_table->current->ids[i] =
            field_id_of(sample_table->ids, record, &record_schemas[record->type].fields[i]);
}

void sample_table_add(struct sample_table *sample_table, const struct record *record,
                      struct weight weight)
{
    enum { LONGEST_RUN = 4096 };
    const struct record_schema *schema = &record_schemas[record->type];
    const struct function_counts *current = sample_table->current;
    struct count_entry entry = {.type = record->type};

    if (!current || current->key.function != record->function ||
        current->key.context != record->context || current->key.checksum != record->checksum ||
        sample_table->run.count == LONGEST_RUN)
        start_run(sample_table, record);
    if (has_field(record->type, LOCATION_FIELD)) {
        uint32_t location = field_id_of(sample_table->ids, record, &schema->fields[LOCATION_FIELD]);

        if (location >= MAX_LOCATIONS)
            fail("more than %d distinct locations", MAX_LOCATIONS);
        entry.location = location;
    }
    if (has_field(record->type, TARGET_FIELD))
        entry.target = record->target->id;
    merge_number(&entry.count, record->count, schema->merge, weight);
    array_push(&sample_table->run, entry);
    sample_table->types |= 1U << record->type;
}

void sample_table_mark_contexts(const struct sample_table *sample_table, bool *used)
{
    TABLE_EACH(struct function_counts, function, &sample_table->functions)
        used[field_id_of_context(function->key.context)] = true;
}

static int compare_tallies(const void *left, const void *right)
{
    const struct function_counts *a = left, *b = right;
    size_t i = 0;

    while (i < FUNCTION_KEY_FIELDS - 1 && a->ids[i] == b->ids[i])
        i++;
    return COMPARE(a->ids[i], b->ids[i]);
}

void sample_table_sort(struct sample_table *sample_table)
{
    const struct field_schema *fields = record_schemas[RECORD_FUNCTION].fields;

    end_run(sample_table);
    index_deinit(&sample_table->functions.index);
    TABLE_EACH(struct function_counts, function, &sample_table->functions) {
        merge_repeats(function, sample_table->ids);
        for (size_t i = 0; i < FUNCTION_KEY_FIELDS; i++)
            function->ids[i] = sample_table->ids->ranks[id_class_of(&fields[i])][function->ids[i]];
    }
    if (sample_table->functions.count)
        qsort(sample_table->functions.entries, sample_table->functions.count,
              sizeof(struct function_counts), compare_tallies);
}

static void write_tally(const struct field_ids *ids, const struct function_counts *function,
                        enum record_type type, struct buffer *prefix, struct output *output)
{
    struct buffer *out = &output->buffer;

    prefix->size = 0;
    ARRAY_EACH(entry, &function->entries) {
        if (entry->type != type)
            continue;
        if (!prefix->size) {
            buffer_add_text(prefix, record_schemas[type].spelling);
            print_function_key(prefix, function->key.context, function->key.function,
                               function->key.checksum, ids->expand);
        }
        buffer_add_text(out, buffer_text(prefix));
        buffer_add_char(out, '\t');
        if (has_field(type, LOCATION_FIELD)) {
            field_id_print(out, ids, ID_LOCATION, entry->location);
            buffer_add_char(out, '\t');
        }
        if (has_field(type, TARGET_FIELD)) {
            field_id_print(out, ids, ID_NAME, entry->target);
            buffer_add_char(out, '\t');
        }
        buffer_add_decimal(out, entry->count);
        buffer_add_char(out, '\n');
        output_drain(output);
    }
}

/* In the order of output, what a function points to lies anywhere in memory. So it is fetched
 * ahead, in two steps for the two levels of pointers. */
static void prefetch_members(const struct function_counts *function)
{
    prefetch(function->key.context);
    name_prefetch(function->key.function);
    prefetch(function->entries.items);
    prefetch(&array_last(&function->entries));
}

static void prefetch_names(const struct field_ids *ids, const struct function_counts *function,
                           enum record_type type)
{
    if (context_depth(function->key.context) == 1)
        name_prefetch(function->key.context->frame.name);
    if (has_field(type, TARGET_FIELD))
        ARRAY_EACH(entry, &function->entries)
            if (entry->type == type)
                name_prefetch(ids->keys->names.items[entry->target]);
}

void sample_table_write(const struct sample_table *sample_table, enum record_type type,
                        struct output *output)
{
    enum { NEAR = 4, FAR = 10 };
    const struct function_counts *functions = sample_table->functions.entries;
    size_t count = sample_table->types & 1U << type ? sample_table->functions.count : 0;
    struct buffer prefix = {0};

    for (size_t i = 0; i < count; i++) {
        if (i + FAR < count) {
            prefetch_members(&functions[i + FAR]);
            prefetch_names(sample_table->ids, &functions[i + NEAR], type);
        }
        write_tally(sample_table->ids, &functions[i], type, &prefix, output);
    }
    buffer_deinit(&prefix);
}
