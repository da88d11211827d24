#include "filters/aggregate/counted.h"

#include "common/base/radix.h"
#include "common/stream/spell.h"

/* After FUNCTION and HASH, a record has one or two more key fields, and then its value. */
enum { FIRST_FIELD = 2, ITEM_FIELDS = 2, LONGEST_WALK = 16 };

_Static_assert(RECORD_VPTR < 32, "a type must have a bit in counted_function.types");

struct item_key {
    uint32_t function, type;
    uint64_t fields[ITEM_FIELDS]; /* Numbers, or ids of names. */
};

struct counted_item {
    struct counted_item *next;
    struct item_key key;
    uint64_t values[]; /* One number, or a vector whose size is the first field. */
};

struct far_item {
    struct item_key key;
    struct counted_item *item;
};

void counted_init(struct counted *counted, const struct atoms *atoms)
{
    *counted = (struct counted){atoms, .far_items = TABLE_OF(struct far_item)};
}

void counted_deinit(struct counted *counted)
{
    array_deinit(&counted->functions);
    version_index_deinit(&counted->versions);
    table_deinit(&counted->far_items);
    arena_deinit(&counted->arena);
}

static size_t item_field_count(const struct record_schema *schema)
{
    return schema->field_count - FIRST_FIELD - 1;
}

static bool is_name(const struct record_schema *schema, size_t item_field)
{
    return schema->fields[FIRST_FIELD + item_field].kind == FIELD_NAME;
}

static struct item_key key_of(struct counted *counted, const struct record *record)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct item_key key = {version_insert(&counted->versions, record->function, record->checksum),
                           .type = record->type};

    if (key.function == counted->functions.count)
        array_push(&counted->functions,
                   (struct counted_function){.name = record->function, .hash = record->checksum});
    for (size_t i = 0; i < item_field_count(schema); i++) {
        const void *member = (const char *)record + schema->fields[FIRST_FIELD + i].offset;

        key.fields[i] = is_name(schema, i) ? record->target->id : *(const uint64_t *)member;
    }
    return key;
}

static struct counted_item *item_of(struct counted *counted, struct item_key key, size_t values)
{
    struct counted_function *function = &counted->functions.items[key.function];
    struct counted_item **link = &function->items;
    size_t steps = 0;

    for (; *link && steps < LONGEST_WALK; link = &(*link)->next, steps++)
        if (memcmp(&(*link)->key, &key, sizeof key) == 0)
            return *link;
    struct far_item *far = steps == LONGEST_WALK ? table_insert(&counted->far_items, &key) : NULL;
    if (far && far->item)
        return far->item;
    struct counted_item *item =
        arena_alloc(&counted->arena, sizeof *item + values * sizeof(uint64_t));
    item->key = key;
    item->next = *link;
    *link = item;
    if (far)
        far->item = item;
    function->types |= 1U << key.type;
    return item;
}

void counted_add(struct counted *counted, const struct record *record, struct weight weight)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct vector values = value_field(schema)->kind == FIELD_VECTOR
                               ? record->vector
                               : (struct vector){&record->count, 1};

    merge_vector(item_of(counted, key_of(counted, record), values.count)->values, values,
                 schema->merge, weight);
}

/* As sort(1) orders their decimal spellings. */
static int compare_as_text(uint64_t a, uint64_t b)
{
    unsigned __int128 padded_a = a, padded_b = b;

    if (!a || !b)
        return COMPARE(a, b);
    for (uint64_t rest_a = a, rest_b = b; rest_a || rest_b; rest_a /= 10, rest_b /= 10) {
        padded_a *= rest_a ? 1 : 10;
        padded_b *= rest_b ? 1 : 10;
    }
    return padded_a != padded_b ? COMPARE(padded_a, padded_b) : COMPARE(a, b);
}

static int compare_hashes(const void *left, const void *right)
{
    const struct counted_function *a = left, *b = right;

    return compare_as_text(a->hash, b->hash);
}

void counted_sort(struct counted *counted)
{
    version_index_deinit(&counted->versions);
    table_deinit(&counted->far_items);
    ARRAY_EACH(function, &counted->functions)
        function->name_rank = counted->atoms->ranks[ATOM_NAME][function->name->id];
    radix_sort(counted->functions.items, counted->functions.count, sizeof(struct counted_function),
               compare_hashes);
}

static int compare_items(const void *left, const void *right, void *name_ranks)
{
    const struct item_key *a = &(*(const struct counted_item *const *)left)->key;
    const struct item_key *b = &(*(const struct counted_item *const *)right)->key;
    const uint32_t *ranks = name_ranks;

    for (size_t i = 0; i < ITEM_FIELDS; i++)
        if (a->fields[i] != b->fields[i])
            return is_name(&record_schemas[a->type], i)
                       ? COMPARE(ranks[a->fields[i]], ranks[b->fields[i]])
                       : compare_as_text(a->fields[i], b->fields[i]);
    return 0;
}

static void write_item(const struct keys *keys, const struct counted_function *function,
                       const struct counted_item *item, struct output *output)
{
    const struct record_schema *schema = &record_schemas[item->key.type];
    struct record record = {item->key.type, .function = function->name, .checksum = function->hash};

    for (size_t i = 0; i < item_field_count(schema); i++)
        if (is_name(schema, i))
            record.target = keys->names.items[item->key.fields[i]];
        else
            *(uint64_t *)((char *)&record + schema->fields[FIRST_FIELD + i].offset) =
                item->key.fields[i];
    if (value_field(schema)->kind == FIELD_VECTOR)
        record.vector = (struct vector){item->values, record.size};
    else
        record.count = item->values[0];
    spell_record(&output->buffer, &record);
    output_drain(output);
}

/* In the order of output, names and items lie anywhere in memory. */
static void prefetch_after(const struct counted *counted, size_t position, enum record_type type)
{
    enum { AHEAD = 8, CACHE_LINE = 64, LINES = 3 };

    if (position + AHEAD >= counted->functions.count)
        return;
    const struct counted_function *function = &counted->functions.items[position + AHEAD];
    if (!(function->types & 1U << type))
        return;
    name_prefetch(function->name);
    for (size_t line = 0; line < LINES; line++)
        prefetch((const char *)function->items + line * CACHE_LINE);
}

void counted_write(const struct counted *counted, enum record_type type, struct output *output)
{
    ARRAY(const struct counted_item *) items = {0};

    for (size_t i = 0; i < counted->functions.count; i++) {
        const struct counted_function *function = &counted->functions.items[i];

        prefetch_after(counted, i, type);
        if (!(function->types & 1U << type))
            continue;
        items.count = 0;
        for (const struct counted_item *item = function->items; item; item = item->next)
            if (item->key.type == type)
                array_push(&items, item);
        if (items.count > 1)
            qsort_r((void *)items.items, items.count, sizeof *items.items, compare_items,
                    counted->atoms->ranks[ATOM_NAME]);
        ARRAY_EACH(item, &items)
            write_item(counted->atoms->keys, function, *item, output);
    }
    array_deinit(&items);
}
