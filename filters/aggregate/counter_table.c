#include "filters/aggregate/counter_table.h"

#include "common/base/radix.h"
#include "common/stream/print.h"

/* After FUNCTION and HASH, a record has one or two more key fields, and then its value. */
enum { FIRST_FIELD = 2, ITEM_FIELDS = 2, LONGEST_WALK = 16 };

_Static_assert(RECORD_VPTR < 32, "a type must have a bit in counted_function.types");

struct item_key {
    uint32_t function, type;
    uint64_t fields[ITEM_FIELDS]; /* Numbers, or ids of names. */
};

struct counter_item {
    struct counter_item *next;
    struct item_key key;
    uint64_t values[]; /* One number, or a vector whose size is the first field. */
};

struct far_item {
    struct item_key key;
    struct counter_item *item;
};

void counter_table_init(struct counter_table *counters, const struct field_ids *ids)
{
    *counters = (struct counter_table){ids, .far_items = TABLE_OF(struct far_item)};
}

void counter_table_deinit(struct counter_table *counters)
{
    array_deinit(&counters->functions);
    version_index_deinit(&counters->versions);
    table_deinit(&counters->far_items);
    arena_deinit(&counters->arena);
}

static size_t item_field_count(const struct record_schema *schema)
{
    return schema->field_count - FIRST_FIELD - 1;
}

static bool is_name(const struct record_schema *schema, size_t item_field)
{
    return schema->fields[FIRST_FIELD + item_field].kind == FIELD_NAME;
}

static struct item_key key_of(struct counter_table *counters, const struct record *record)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct item_key key = {version_insert(&counters->versions, record->function, record->checksum),
                           .type = record->type};

    if (key.function == counters->functions.count)
        array_push(&counters->functions,
                   (struct counter_function){.name = record->function, .hash = record->checksum});
    for (size_t i = 0; i < item_field_count(schema); i++) {
        const void *member = (const char *)record + schema->fields[FIRST_FIELD + i].offset;

        key.fields[i] = is_name(schema, i) ? record->target->id : *(const uint64_t *)member;
    }
    return key;
}

static struct counter_item *item_of(struct counter_table *counters, struct item_key key,
                                    size_t values)
{
    struct counter_function *function = &counters->functions.items[key.function];
    struct counter_item **link = &function->items;
    size_t steps = 0;

    for (; *link && steps < LONGEST_WALK; link = &(*link)->next, steps++)
        if (memcmp(&(*link)->key, &key, sizeof key) == 0)
            return *link;
    struct far_item *far = steps == LONGEST_WALK ? table_insert(&counters->far_items, &key) : NULL;
    if (far && far->item)
        return far->item;
    struct counter_item *item =
        arena_alloc(&counters->arena, sizeof *item + values * sizeof(uint64_t));
    item->key = key;
    item->next = *link;
    *link = item;
    if (far)
        far->item = item;
    function->types |= 1U << key.type;
    return item;
}

void counter_table_add(struct counter_table *counters, const struct record *record,
                       struct weight weight)
{
    const struct record_schema *schema = &record_schemas[record->type];
    struct vector values = value_field(schema)->kind == FIELD_VECTOR
                               ? record->vector
                               : (struct vector){&record->count, 1};

    merge_vector(item_of(counters, key_of(counters, record), values.count)->values, values,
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
    const struct counter_function *a = left, *b = right;

    return compare_as_text(a->hash, b->hash);
}

void counter_table_sort(struct counter_table *counters)
{
    version_index_deinit(&counters->versions);
    table_deinit(&counters->far_items);
    ARRAY_EACH(function, &counters->functions)
        function->name_rank = counters->ids->ranks[ID_NAME][function->name->id];
    radix_sort(counters->functions.items, counters->functions.count,
               sizeof(struct counter_function), compare_hashes);
}

static int compare_items(const void *left, const void *right, void *name_ranks)
{
    const struct item_key *a = &(*(const struct counter_item *const *)left)->key;
    const struct item_key *b = &(*(const struct counter_item *const *)right)->key;
    const uint32_t *ranks = name_ranks;

    for (size_t i = 0; i < ITEM_FIELDS; i++)
        if (a->fields[i] != b->fields[i])
            return is_name(&record_schemas[a->type], i)
                       ? COMPARE(ranks[a->fields[i]], ranks[b->fields[i]])
                       : compare_as_text(a->fields[i], b->fields[i]);
    return 0;
}

static void write_item(const struct keys *keys, const struct counter_function *function,
                       const struct counter_item *item, struct output *output)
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
    print_record(&output->buffer, &record);
    output_drain(output);
}

/* In the order of output, names and items lie anywhere in memory. */
static void prefetch_after(const struct counter_table *counters, size_t position,
                           enum record_type type)
{
    enum { AHEAD = 8, CACHE_LINE = 64, LINES = 3 };

    if (position + AHEAD >= counters->functions.count)
        return;
    const struct counter_function *function = &counters->functions.items[position + AHEAD];
    if (!(function->types & 1U << type))
        return;
    name_prefetch(function->name);
    for (size_t line = 0; line < LINES; line++)
        prefetch((const char *)function->items + line * CACHE_LINE);
}

void counter_table_write(const struct counter_table *counters, enum record_type type,
                         struct output *output)
{
    ARRAY(const struct counter_item *) items = {0};

    for (size_t i = 0; i < counters->functions.count; i++) {
        const struct counter_function *function = &counters->functions.items[i];

        prefetch_after(counters, i, type);
        if (!(function->types & 1U << type))
            continue;
        items.count = 0;
        for (const struct counter_item *item = function->items; item; item = item->next)
            if (item->key.type == type)
                array_push(&items, item);
        if (items.count > 1)
            qsort_r((void *)items.items, items.count, sizeof *items.items, compare_items,
                    counters->ids->ranks[ID_NAME]);
        ARRAY_EACH(item, &items)
            write_item(counters->ids->keys, function, *item, output);
    }
    array_deinit(&items);
}
