#include "filters/aggregate/totals.h"

#include "common/stream/spell.h"

void totals_init(struct totals *totals, struct keys *keys, bool expand)
{
    atoms_init(&totals->atoms, keys, expand);
    bodies_init(&totals->bodies, &totals->atoms);
    counted_init(&totals->counted, &totals->atoms);
    shelves_init(&totals->shelves, &totals->atoms);
}

void totals_deinit(struct totals *totals)
{
    shelves_deinit(&totals->shelves);
    counted_deinit(&totals->counted);
    bodies_deinit(&totals->bodies);
    atoms_deinit(&totals->atoms);
}

void totals_add(struct totals *totals, const struct record *record, struct weight weight)
{
    if (record_has_body(record->type))
        bodies_add(&totals->bodies, record, weight);
    else if (record_is_instrumentation(record->type))
        counted_add(&totals->counted, record, weight);
    else
        shelves_add(&totals->shelves, record, weight);
}

/* Those with an id that are in a key, or are an ancestor of one that is. */
static context_path contexts_to_define(const struct totals *totals)
{
    size_t count = totals->atoms.keys->contexts.count;
    bool *used = xcalloc(count + 1, sizeof *used);
    context_path contexts = {0};

    shelves_mark_contexts(&totals->shelves, used);
    bodies_mark_contexts(&totals->bodies, used);
    /* A parent's atom is below its children's. */
    for (uint32_t atom = (uint32_t)count; atom > 0; atom--) {
        const struct context *context = atom_context(&totals->atoms, atom);

        if (used[atom] && context_has_id(context)) {
            used[atom_of_context(context->parent)] = true;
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

static void write_definitions(const struct totals *totals, struct output *output)
{
    context_path contexts = contexts_to_define(totals);

    array_sort(&contexts, compare_ids);
    ARRAY_EACH(context, &contexts) {
        spell_definition(&output->buffer, *context);
        output_drain(output);
    }
    array_deinit(&contexts);
}

static int compare_types(const void *a, const void *b)
{
    return strcmp(record_spelling(*(const enum record_type *)a),
                  record_spelling(*(const enum record_type *)b));
}

void totals_write(struct totals *totals, struct output *output)
{
    enum record_type types[RECORD_TYPE_COUNT];

    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        types[type] = type;
    qsort(types, COUNT_OF(types), sizeof *types, compare_types);
    shelves_close(&totals->shelves);
    atoms_rank(&totals->atoms);
    bodies_sort(&totals->bodies);
    counted_sort(&totals->counted);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (record_has_body(types[i]))
            bodies_write(&totals->bodies, types[i], output);
        else if (record_is_instrumentation(types[i]))
            counted_write(&totals->counted, types[i], output);
        else if (types[i] != RECORD_CONTEXT)
            shelves_write(&totals->shelves, types[i], output);
        else if (!totals->atoms.expand)
            write_definitions(totals, output);
}
