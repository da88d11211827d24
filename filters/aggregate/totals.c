#include "filters/aggregate/totals.h"

void totals_init(struct totals *totals, struct keys *keys, bool expand)
{
    *totals = (struct totals){0};
    atoms_init(&totals->atoms, keys, expand);
    bodies_init(&totals->bodies, &totals->atoms);
    counted_init(&totals->counted, &totals->atoms);
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        totals->shelves[type].groups = TABLE_OF(struct group);
        totals->shelves[type].rows = TABLE_OF(struct row);
    }
}

void totals_deinit(struct totals *totals)
{
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        table_deinit(&totals->shelves[type].groups);
        table_deinit(&totals->shelves[type].rows);
    }
    bodies_deinit(&totals->bodies);
    counted_deinit(&totals->counted);
    atoms_deinit(&totals->atoms);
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

static struct row *find_row(struct totals *totals, const struct record *record)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct shelf *shelf = &totals->shelves[record->type];
    size_t size = group_size(schema);
    struct group group = {0};
    struct row row;

    for (size_t i = 0; i < size; i++)
        group.key.atoms[i] = atom_of(&totals->atoms, record, &schema->fields[i]);
    row.key.group = find_group(shelf, &group);
    row.key.atom = atom_of(&totals->atoms, record, &schema->fields[size]);
    return table_insert(&shelf->rows, &row);
}

void totals_add(struct totals *totals, const struct record *record, struct weight weight)
{
    const struct record_schema *schema = &record_schemas[record->type];

    if (record_has_body(record->type))
        bodies_add(&totals->bodies, record, weight);
    else if (record_is_instrumentation(record->type))
        counted_add(&totals->counted, record, weight);
    else if (value_field(schema))
        merge_number(&find_row(totals, record)->number, record->count, schema->merge, weight);
    else
        find_row(totals, record);
}
