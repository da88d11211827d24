#include "filters/aggregate/bodies.h"

#include "common/stream/spell.h"

enum { LOCATION_FIELD = 3, TARGET_FIELD = 4, MAX_LOCATIONS = 1 << 27 };

_Static_assert(RECORD_VTABLE < 32, "a type must fit in an entry");

void bodies_init(struct bodies *bodies, struct atoms *atoms)
{
    *bodies = (struct bodies){atoms, .tallies = TABLE_OF(struct tally)};
}

void bodies_deinit(struct bodies *bodies)
{
    TABLE_EACH(struct tally, tally, &bodies->tallies)
        array_deinit(&tally->entries);
    table_deinit(&bodies->tallies);
    array_deinit(&bodies->run);
}

static bool has_field(enum record_type type, size_t field)
{
    return field < record_schemas[type].field_count - 1;
}

/* By rank if `atoms` is given, and otherwise in any order that brings repeats together. */
static int compare_entries(const void *left, const void *right, void *atoms)
{
    const struct entry *a = left, *b = right;
    uint32_t *const *ranks = atoms ? ((const struct atoms *)atoms)->ranks : NULL;

    if (a->type != b->type)
        return COMPARE(a->type, b->type);
    if (a->location != b->location)
        return ranks ? COMPARE(ranks[ATOM_LOCATION][a->location], ranks[ATOM_LOCATION][b->location])
                     : COMPARE(a->location, b->location);
    if (a->target == b->target || !ranks)
        return COMPARE(a->target, b->target);
    return COMPARE(ranks[ATOM_NAME][a->target], ranks[ATOM_NAME][b->target]);
}

static void merge_repeats(struct tally *tally, struct atoms *ranked)
{
    struct entry *entries = tally->entries.items, *kept = entries;

    qsort_r(entries, tally->entries.count, sizeof *entries, compare_entries, ranked);
    for (size_t i = 1; i < tally->entries.count; i++)
        if (compare_entries(kept, &entries[i], NULL) == 0)
            merge_number(&kept->count, entries[i].count, record_schemas[kept->type].merge,
                         (struct weight){1, 1});
        else
            *++kept = entries[i];
    tally->entries.count = tally->merged = (uint32_t)(kept + 1 - entries);
}

/* Profiles of one program mostly repeat each other's entries, in the same order. */
static size_t add_matching(struct tally *tally, const entry_array *run)
{
    size_t same = 0;

    for (; same < MIN(run->count, tally->entries.count) &&
           compare_entries(&tally->entries.items[same], &run->items[same], NULL) == 0;
         same++)
        merge_number(&tally->entries.items[same].count, run->items[same].count,
                     record_schemas[run->items[same].type].merge, (struct weight){1, 1});
    return same;
}

/* Repeats are merged whenever the list has doubled, so memory follows the distinct keys. */
static void end_run(struct bodies *bodies)
{
    struct tally *tally = bodies->current;

    if (!bodies->run.count)
        return;
    size_t next = add_matching(tally, &bodies->run);
    array_reserve(&tally->entries, tally->entries.count + bodies->run.count - next);
    for (; next < bodies->run.count; next++)
        array_push(&tally->entries, bodies->run.items[next]);
    bodies->run.count = 0;
    if (!tally->merged)
        tally->merged = (uint32_t)tally->entries.count;
    else if (tally->entries.count > 2 * (size_t)tally->merged)
        merge_repeats(tally, NULL);
}

static void start_run(struct bodies *bodies, const struct record *record)
{
    struct tally wanted = {.key = {record->context, record->function, record->checksum}};

    end_run(bodies);
    bodies->current = table_insert(&bodies->tallies, &wanted);
    for (size_t i = 0; i < BODY_FIELDS; i++)
        bodies->current->atoms[i] =
            atom_of(bodies->atoms, record, &record_schemas[record->type].fields[i]);
}

void bodies_add(struct bodies *bodies, const struct record *record, struct weight weight)
{
    enum { LONGEST_RUN = 4096 };
    const struct record_schema *schema = &record_schemas[record->type];
    const struct tally *current = bodies->current;
    struct entry entry = {.type = record->type};

    if (!current || current->key.function != record->function ||
        current->key.context != record->context || current->key.checksum != record->checksum ||
        bodies->run.count == LONGEST_RUN)
        start_run(bodies, record);
    if (has_field(record->type, LOCATION_FIELD)) {
        uint32_t location = atom_of(bodies->atoms, record, &schema->fields[LOCATION_FIELD]);

        if (location >= MAX_LOCATIONS)
            fail("more than %d distinct locations", MAX_LOCATIONS);
        entry.location = location;
    }
    if (has_field(record->type, TARGET_FIELD))
        entry.target = record->target->id;
    merge_number(&entry.count, record->count, schema->merge, weight);
    array_push(&bodies->run, entry);
    bodies->types |= 1U << record->type;
}

void bodies_mark_contexts(const struct bodies *bodies, bool *used)
{
    TABLE_EACH(struct tally, tally, &bodies->tallies)
        used[atom_of_context(tally->key.context)] = true;
}

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;
    size_t i = 0;

    while (i < BODY_FIELDS - 1 && a->atoms[i] == b->atoms[i])
        i++;
    return COMPARE(a->atoms[i], b->atoms[i]);
}

void bodies_sort(struct bodies *bodies)
{
    const struct field_schema *fields = record_schemas[RECORD_FUNCTION].fields;

    end_run(bodies);
    index_deinit(&bodies->tallies.index);
    TABLE_EACH(struct tally, tally, &bodies->tallies) {
        merge_repeats(tally, bodies->atoms);
        for (size_t i = 0; i < BODY_FIELDS; i++)
            tally->atoms[i] = bodies->atoms->ranks[atom_class_of(&fields[i])][tally->atoms[i]];
    }
    if (bodies->tallies.count)
        qsort(bodies->tallies.entries, bodies->tallies.count, sizeof(struct tally),
              compare_tallies);
}

static void write_tally(const struct atoms *atoms, const struct tally *tally, enum record_type type,
                        struct buffer *prefix, struct output *output)
{
    struct buffer *out = &output->buffer;

    prefix->size = 0;
    ARRAY_EACH(entry, &tally->entries) {
        if (entry->type != type)
            continue;
        if (!prefix->size) {
            buffer_add_text(prefix, record_schemas[type].spelling);
            spell_body(prefix, tally->key.context, tally->key.function, tally->key.checksum,
                       atoms->expand);
        }
        buffer_add_text(out, buffer_text(prefix));
        buffer_add_char(out, '\t');
        if (has_field(type, LOCATION_FIELD)) {
            atom_spell(out, atoms, ATOM_LOCATION, entry->location);
            buffer_add_char(out, '\t');
        }
        if (has_field(type, TARGET_FIELD)) {
            atom_spell(out, atoms, ATOM_NAME, entry->target);
            buffer_add_char(out, '\t');
        }
        buffer_add_decimal(out, entry->count);
        buffer_add_char(out, '\n');
        output_drain(output);
    }
}

/* In the order of output, what a tally points to lies anywhere in memory. So it is fetched ahead,
 * in two steps for the two levels of pointers. */
static void prefetch_members(const struct tally *tally)
{
    prefetch(tally->key.context);
    name_prefetch(tally->key.function);
    prefetch(tally->entries.items);
    prefetch(&array_last(&tally->entries));
}

static void prefetch_names(const struct atoms *atoms, const struct tally *tally,
                           enum record_type type)
{
    if (context_depth(tally->key.context) == 1)
        name_prefetch(tally->key.context->frame.name);
    if (has_field(type, TARGET_FIELD))
        ARRAY_EACH(entry, &tally->entries)
            if (entry->type == type)
                name_prefetch(atoms->keys->names.items[entry->target]);
}

void bodies_write(const struct bodies *bodies, enum record_type type, struct output *output)
{
    enum { NEAR = 4, FAR = 10 };
    const struct tally *tallies = bodies->tallies.entries;
    size_t count = bodies->types & 1U << type ? bodies->tallies.count : 0;
    struct buffer prefix = {0};

    for (size_t i = 0; i < count; i++) {
        if (i + FAR < count) {
            prefetch_members(&tallies[i + FAR]);
            prefetch_names(bodies->atoms, &tallies[i + NEAR], type);
        }
        write_tally(bodies->atoms, &tallies[i], type, &prefix, output);
    }
    buffer_deinit(&prefix);
}
