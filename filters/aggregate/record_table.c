#include "filters/aggregate/record_table.h"

struct record_row {
    struct {
        uint32_t group, id;
    } key;
    uint64_t number;
};

void record_table_init(struct record_table *records, struct field_ids *ids)
{
    records->ids = ids;
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        records->by_type[type] = (struct type_table){.groups = TABLE_OF(struct key_prefix),
                                                     .rows = TABLE_OF(struct record_row)};
}

void record_table_deinit(struct record_table *records)
{
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        table_deinit(&records->by_type[type].groups);
        table_deinit(&records->by_type[type].rows);
    }
}

/* How many of a record's first fields make its group. A sample's whole key is one field id. */
static size_t group_size(const struct record_schema *schema)
{
    if (schema == &record_schemas[RECORD_SAMPLE])
        return 0;
    return schema->field_count - (value_field(schema) ? 2 : 1);
}

static uint32_t find_group(struct type_table *table, const struct key_prefix *group)
{
    if (!table->groups.count || memcmp(group, &table->last_group, sizeof *group) != 0) {
        const struct key_prefix *entry = table_insert(&table->groups, group);

        table->last_group = *group;
        table->last_group_position = (uint32_t)(entry - (struct key_prefix *)table->groups.entries);
    }
    return table->last_group_position;
}

static struct record_row *find_row(struct record_table *records, const struct record *record)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct type_table *table = &records->by_type[record->type];
    size_t size = group_size(schema);
    struct key_prefix group = {0};
    struct record_row row;

    for (size_t i = 0; i < size; i++)
        group.key.ids[i] = field_id_of(records->ids, record, &schema->fields[i]);
    row.key.group = find_group(table, &group);
    row.key.id = field_id_of(records->ids, record, &schema->fields[size]);
    return table_insert(&table->rows, &row);
}

void record_table_add(struct record_table *records, const struct record *record,
                      struct weight weight)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct record_row *row = find_row(records, record);

    if (value_field(schema))
        merge_number(&row->number, record->count, schema->merge, weight);
}

void record_table_close(struct record_table *records)
{
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        index_deinit(&records->by_type[type].groups.index);
        index_deinit(&records->by_type[type].rows.index);
    }
}

void record_table_mark_contexts(const struct record_table *records, bool *used)
{
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        for (size_t i = 0; i < group_size(&record_schemas[type]); i++)
            if (record_schemas[type].fields[i].kind == FIELD_CONTEXT)
                TABLE_EACH(struct key_prefix, group, &records->by_type[type].groups)
                    used[group->key.ids[i]] = true;
}

/* One table on its way out. */
struct type_listing {
    const struct field_ids *ids;
    const struct record_schema *schema;
    const struct key_prefix *groups;
    const struct record_row *rows;
    size_t group_size;
    const uint32_t *ranks[RECORD_MAX_FIELDS]; /* Of each key field's class. */
    uint32_t *rows_by_group, *group_starts;
    struct buffer prefix;
};

static int compare_groups(const void *left, const void *right, void *argument)
{
    const struct type_listing *listing = argument;
    const uint32_t *a = listing->groups[*(const uint32_t *)left].key.ids;
    const uint32_t *b = listing->groups[*(const uint32_t *)right].key.ids;

    for (size_t i = 0; i < listing->group_size; i++)
        if (a[i] != b[i])
            return COMPARE(listing->ranks[i][a[i]], listing->ranks[i][b[i]]);
    return 0;
}

static int compare_rows(const void *a, const void *b, void *argument)
{
    const struct type_listing *listing = argument;
    const uint32_t *ranks = listing->ranks[listing->group_size];

    return COMPARE(ranks[listing->rows[*(const uint32_t *)a].key.id],
                   ranks[listing->rows[*(const uint32_t *)b].key.id]);
}

/* A counting sort. */
static void gather_rows(struct type_listing *listing, size_t group_count, size_t row_count)
{
    uint32_t *starts = xcalloc(group_count + 1, sizeof *starts);

    for (size_t row = 0; row < row_count; row++)
        starts[listing->rows[row].key.group]++;
    for (size_t group = 1; group <= group_count; group++)
        starts[group] += starts[group - 1];
    listing->rows_by_group = xcalloc(row_count, sizeof *listing->rows_by_group);
    for (size_t row = row_count; row-- > 0;)
        listing->rows_by_group[--starts[listing->rows[row].key.group]] = (uint32_t)row;
    listing->group_starts = starts;
}

static void print_key_field(struct buffer *out, const struct type_listing *listing, size_t field,
                            uint32_t id)
{
    buffer_add_char(out, '\t');
    field_id_print(out, listing->ids, id_class_of(&listing->schema->fields[field]), id);
}

static void write_row(const struct type_listing *listing, const struct record_row *row,
                      struct output *output)
{
    const struct field_schema *value = value_field(listing->schema);
    struct buffer *out = &output->buffer;

    buffer_add_text(out, buffer_text(&listing->prefix));
    print_key_field(out, listing, listing->group_size, row->key.id);
    if (value) {
        buffer_add_char(out, '\t');
        buffer_add_decimal(out, row->number);
    }
    buffer_add_char(out, '\n');
    output_drain(output);
}

static void write_group(struct type_listing *listing, uint32_t group, struct output *output)
{
    uint32_t *rows = &listing->rows_by_group[listing->group_starts[group]];
    size_t count = listing->group_starts[group + 1] - listing->group_starts[group];

    listing->prefix.size = 0;
    buffer_add_text(&listing->prefix, listing->schema->spelling);
    for (size_t i = 0; i < listing->group_size; i++)
        print_key_field(&listing->prefix, listing, i, listing->groups[group].key.ids[i]);
    qsort_r(rows, count, sizeof *rows, compare_rows, listing);
    for (size_t i = 0; i < count; i++)
        write_row(listing, &listing->rows[rows[i]], output);
}

void record_table_write(const struct record_table *records, enum record_type type,
                        struct output *output)
{
    const struct type_table *table = &records->by_type[type];
    struct type_listing listing = {.ids = records->ids,
                                   .schema = &record_schemas[type],
                                   .groups = table->groups.entries,
                                   .rows = table->rows.entries,
                                   .group_size = group_size(&record_schemas[type])};
    uint32_t *order = xcalloc(table->groups.count, sizeof *order);

    for (size_t i = 0; i <= listing.group_size; i++)
        listing.ranks[i] = records->ids->ranks[id_class_of(&listing.schema->fields[i])];
    for (uint32_t group = 0; group < table->groups.count; group++)
        order[group] = group;
    qsort_r(order, table->groups.count, sizeof *order, compare_groups, &listing);
    gather_rows(&listing, table->groups.count, table->rows.count);
    for (size_t i = 0; i < table->groups.count; i++)
        write_group(&listing, order[i], output);
    free(order);
    free(listing.rows_by_group);
    free(listing.group_starts);
    buffer_deinit(&listing.prefix);
}
