/* Writes the totals in the order that sort(1) gives in the C locale. A tab sorts before all that a
 * field can hold, so that order is the order of the fields' ranks. */
#include "common/stream/spell.h"
#include "filters/aggregate/totals.h"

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

static void write_shelf(const struct totals *totals, enum record_type type, struct output *output)
{
    const struct shelf *shelf = &totals->shelves[type];
    struct listing listing = {.atoms = &totals->atoms,
                              .schema = &record_schemas[type],
                              .groups = shelf->groups.entries,
                              .rows = shelf->rows.entries,
                              .group_size = group_size(&record_schemas[type])};
    uint32_t *order = xcalloc(shelf->groups.count, sizeof *order);

    for (size_t i = 0; i <= listing.group_size; i++)
        listing.ranks[i] = totals->atoms.ranks[atom_class_of(&listing.schema->fields[i])];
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

static void list_context(const struct context *context, bool *listed, context_path *used)
{
    for (; context_has_id(context) && !listed[context->id]; context = context->parent) {
        listed[context->id] = true;
        array_push(used, context);
    }
}

static void list_used_contexts(const struct totals *totals, context_path *used)
{
    bool *listed = xcalloc(totals->atoms.keys->contexts.count, sizeof *listed);

    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        for (size_t i = 0; i < group_size(&record_schemas[type]); i++)
            if (record_schemas[type].fields[i].kind == FIELD_CONTEXT)
                TABLE_EACH(struct group, group, &totals->shelves[type].groups)
                    list_context(atom_context(&totals->atoms, group->key.atoms[i]), listed, used);
    TABLE_EACH(struct tally, tally, &totals->bodies.tallies)
        list_context(tally->key.context, listed, used);
    free(listed);
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE((*(const struct context *const *)a)->hash,
                   (*(const struct context *const *)b)->hash);
}

static void write_definitions(const struct totals *totals, struct output *output)
{
    context_path used = {0};

    list_used_contexts(totals, &used);
    array_sort(&used, compare_ids);
    ARRAY_EACH(context, &used) {
        spell_definition(&output->buffer, *context);
        output_drain(output);
    }
    array_deinit(&used);
}

static int compare_types(const void *a, const void *b)
{
    return strcmp(record_spelling(*(const enum record_type *)a),
                  record_spelling(*(const enum record_type *)b));
}

void totals_write(struct totals *totals, struct writer *writer)
{
    enum record_type types[RECORD_TYPE_COUNT];

    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++) {
        types[type] = type;
        /* Makes room for the orders. */
        index_deinit(&totals->shelves[type].groups.index);
        index_deinit(&totals->shelves[type].rows.index);
    }
    qsort(types, COUNT_OF(types), sizeof *types, compare_types);
    atoms_rank(&totals->atoms);
    bodies_sort(&totals->bodies);
    counted_sort(&totals->counted);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (record_has_body(types[i]))
            bodies_write(&totals->bodies, types[i], &writer->output);
        else if (record_is_instrumentation(types[i]))
            counted_write(&totals->counted, types[i], &writer->output);
        else if (types[i] != RECORD_CONTEXT)
            write_shelf(totals, types[i], &writer->output);
        else if (!totals->atoms.expand)
            write_definitions(totals, &writer->output);
}
