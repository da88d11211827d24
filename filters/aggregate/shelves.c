#include "filters/aggregate/shelves.h"

struct row {
    struct {
        uint32_t group, atom;
    } key;
    uint64_t number;
};

void shelves_init(struct shelves *shelves, struct atoms *atoms)
{
    shelves->atoms = atoms;
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        shelves->by_type[type] =
            (struct shelf){.groups = TABLE_OF(struct group), .rows = TABLE_OF(struct row)};
}

void shelves_deinit(struct shelves *shelves)
{
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        table_deinit(&shelves->by_type[type].groups);
        table_deinit(&shelves->by_type[type].rows);
    }
}

/* How many of a record's first fields make its group. A sample's whole key is one atom. */
static size_t group_size(const struct record_schema *schema)
{
    if (schema == &record_schemas[RECORD_SAMPLE])
        return 0;
    return schema->field_count - (value_field(schema) ? 2 : 1);
}

static uint32_t find_group(struct shelf *shelf, const struct group *group)
{
    if (!shelf->groups.count || memcmp(group, &shelf->last_group, sizeof *group) != 0) {
        const struct group *entry = table_insert(&shelf->groups, group);

        shelf->last_group = *group;
        shelf->last_group_position = (uint32_t)(entry - (struct group *)shelf->groups.entries);
    }
    return shelf->last_group_position;
}

static struct row *find_row(struct shelves *shelves, const struct record *record)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct shelf *shelf = &shelves->by_type[record->type];
    size_t size = group_size(schema);
    struct group group = {0};
    struct row row;

    for (size_t i = 0; i < size; i++)
        group.key.atoms[i] = atom_of(shelves->atoms, record, &schema->fields[i]);
    row.key.group = find_group(shelf, &group);
    row.key.atom = atom_of(shelves->atoms, record, &schema->fields[size]);
    return table_insert(&shelf->rows, &row);
}

void shelves_add(struct shelves *shelves, const struct record *record, struct weight weight)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct row *row = find_row(shelves, record);

    if (value_field(schema))
        merge_number(&row->number, record->count, schema->merge, weight);
}

void shelves_close(struct shelves *shelves)
{
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        index_deinit(&shelves->by_type[type].groups.index);
        index_deinit(&shelves->by_type[type].rows.index);
    }
}

void shelves_mark_contexts(const struct shelves *shelves, bool *used)
{
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        for (size_t i = 0; i < group_size(&record_schemas[type]); i++)
            if (record_schemas[type].fields[i].kind == FIELD_CONTEXT)
                TABLE_EACH(struct group, group, &shelves->by_type[type].groups)
                    used[group->key.atoms[i]] = true;
}

/* One shelf on its way out. */
struct listing {
    const struct atoms *atoms;
    const struct record_schema *schema;
    const struct group *groups;
    const struct row *rows;
    size_t group_size;
    const uint32_t *ranks[RECORD_MAX_FIELDS]; /* Of each key field's class. */
    uint32_t *rows_by_group, *group_starts;
    struct buffer prefix;
};

static int compare_groups(const void *left, const void *right, void *argument)
{
    const struct listing *listing = argument;
    const uint32_t *a = listing->groups[*(const uint32_t *)left].key.atoms;
    const uint32_t *b = listing->groups[*(const uint32_t *)right].key.atoms;

    for (size_t i = 0; i < listing->group_size; i++)
        if (a[i] != b[i])
            return COMPARE(listing->ranks[i][a[i]], listing->ranks[i][b[i]]);
    return 0;
}

static int compare_rows(const void *a, const void *b, void *argument)
{
    const struct listing *listing = argument;
    const uint32_t *ranks = listing->ranks[listing->group_size];

    return COMPARE(ranks[listing->rows[*(const uint32_t *)a].key.atom],
                   ranks[listing->rows[*(const uint32_t *)b].key.atom]);
}

/* A counting sort. */
static void gather_rows(struct listing *listing, size_t group_count, size_t row_count)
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

static void spell_key_field(struct buffer *out, const struct listing *listing, size_t field,
                            uint32_t atom)
{
    buffer_add_char(out, '\t');
    atom_spell(out, listing->atoms, atom_class_of(&listing->schema->fields[field]), atom);
}

static void write_row(const struct listing *listing, const struct row *row, struct output *output)
{
    const struct field_schema *value = value_field(listing->schema);
    struct buffer *out = &output->buffer;

    buffer_add_text(out, buffer_text(&listing->prefix));
    spell_key_field(out, listing, listing->group_size, row->key.atom);
    if (value) {
        buffer_add_char(out, '\t');
        buffer_add_decimal(out, row->number);
    }
    buffer_add_char(out, '\n');
    output_drain(output);
}

static void write_group(struct listing *listing, uint32_t group, struct output *output)
{
    uint32_t *rows = &listing->rows_by_group[listing->group_starts[group]];
    size_t count = listing->group_starts[group + 1] - listing->group_starts[group];

    listing->prefix.size = 0;
    buffer_add_text(&listing->prefix, listing->schema->spelling);
    for (size_t i = 0; i < listing->group_size; i++)
        spell_key_field(&listing->prefix, listing, i, listing->groups[group].key.atoms[i]);
    qsort_r(rows, count, sizeof *rows, compare_rows, listing);
    for (size_t i = 0; i < count; i++)
        write_row(listing, &listing->rows[rows[i]], output);
}

void shelves_write(const struct shelves *shelves, enum record_type type, struct output *output)
{
    const struct shelf *shelf = &shelves->by_type[type];
    struct listing listing = {.atoms = shelves->atoms,
                              .schema = &record_schemas[type],
                              .groups = shelf->groups.entries,
                              .rows = shelf->rows.entries,
                              .group_size = group_size(&record_schemas[type])};
    uint32_t *order = xcalloc(shelf->groups.count, sizeof *order);

    for (size_t i = 0; i <= listing.group_size; i++)
        listing.ranks[i] = shelves->atoms->ranks[atom_class_of(&listing.schema->fields[i])];
    for (uint32_t group = 0; group < shelf->groups.count; group++)
        order[group] = group;
    qsort_r(order, shelf->groups.count, sizeof *order, compare_groups, &listing);
    gather_rows(&listing, shelf->groups.count, shelf->rows.count);
    for (size_t i = 0; i < shelf->groups.count; i++)
        write_group(&listing, order[i], output);
    free(order);
    free(listing.rows_by_group);
    free(listing.group_starts);
    buffer_deinit(&listing.prefix);
}
