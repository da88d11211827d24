#include "common/instrprof/instrprof.h"

#include "common/base/count.h"

struct size_conflict {
    struct {
        size_t position, size;
    } key;
    uint64_t *counters;
    uint8_t mark;
};

void instrprof_init(struct instrprof *profile, struct keys *keys)
{
    *profile = (struct instrprof){.keys = keys,
                                  .build_ids = TABLE_OF(struct instrprof_build_id),
                                  .size_conflicts = TABLE_OF(struct size_conflict)};
}

void instrprof_deinit(struct instrprof *profile)
{
    ARRAY_EACH(function, &profile->functions)
        array_deinit(&function->values);
    array_deinit(&profile->functions);
    table_deinit(&profile->build_ids);
    table_deinit(&profile->size_conflicts);
    version_index_deinit(&profile->positions);
    arena_deinit(&profile->arena);
}

struct instrprof_function *instrprof_find(const struct instrprof *profile, const struct name *name,
                                          uint64_t hash)
{
    uint32_t position = version_find(&profile->positions, name, hash);

    return position == NO_VERSION ? NULL : &profile->functions.items[position];
}

static struct instrprof_function *function_of(struct instrprof *profile, const struct name *name,
                                              uint64_t hash)
{
    uint32_t position = version_insert(&profile->positions, name, hash);

    if (position == profile->functions.count)
        array_push(&profile->functions, (struct instrprof_function){.name = name, .hash = hash});
    return &profile->functions.items[position];
}

static void add_counters(struct instrprof *profile, struct instrprof_function *function,
                         const struct record *record)
{
    uint64_t **counters = &function->counters;
    uint8_t *mark = &function->mark;

    if (!function->counter_count)
        function->counter_count = (uint32_t)record->size;
    if (function->counter_count != record->size) {
        size_t position = (size_t)(function - profile->functions.items);
        struct size_conflict *conflict = table_insert(
            &profile->size_conflicts, &(struct size_conflict){.key = {position, record->size}});

        counters = &conflict->counters;
        mark = &conflict->mark;
    }
    if (!*counters)
        *counters = arena_alloc(&profile->arena, record->size * sizeof **counters);
    if (record->type == RECORD_MARK)
        *mark = (uint8_t)MAX(*mark, record->count);
    else
        for (size_t i = 0; i < record->size; i++)
            (*counters)[i] = count_add((*counters)[i], record->vector.items[i]);
}

static void add_bitmap(struct instrprof *profile, struct instrprof_function *function,
                       struct vector bytes)
{
    profile->dropped_bitmaps += function->bitmap_size && function->bitmap_size != bytes.count;
    if (bytes.count > function->bitmap_size) {
        function->bitmap = arena_alloc(&profile->arena, bytes.count);
        function->bitmap_size = (uint32_t)bytes.count;
    }
    if (bytes.count == function->bitmap_size)
        for (size_t i = 0; i < bytes.count; i++)
            function->bitmap[i] |= (uint8_t)bytes.items[i];
}

int value_compare(const struct instrprof_value *a, const struct instrprof_value *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->site != b->site ? COMPARE(a->site, b->site) : COMPARE(a->value, b->value);
}

static int compare_values(const void *a, const void *b)
{
    return value_compare(a, b);
}

static void settle_values(value_array *values)
{
    struct instrprof_value *kept = values->items;

    if (values->count < 2)
        return;
    array_sort(values, compare_values);
    for (size_t i = 1; i < values->count; i++)
        if (value_compare(kept, &values->items[i]) == 0)
            kept->count = count_add(kept->count, values->items[i].count);
        else
            *++kept = values->items[i];
    values->count = (size_t)(kept + 1 - values->items);
}

static void add_sites(struct instrprof_function *function, enum value_kind kind, uint64_t sites)
{
    function->sites[kind] = (uint16_t)MAX(function->sites[kind], sites);
}

static void add_value(struct instrprof_function *function, enum value_kind kind, uint64_t value,
                      const struct record *record)
{
    /* A full list merges its repeats before it grows, so memory follows the distinct values. */
    enum { WORTH_MERGING = 16 };
    value_array *values = &function->values;

    if (values->count >= WORTH_MERGING && values->count == values->capacity) {
        settle_values(values);
        array_reserve(values, values->count + values->count / 2);
    }
    array_push(values,
               (struct instrprof_value){kind, (uint32_t)record->site, value, record->count});
    add_sites(function, kind, record->site + 1);
}

void instrprof_add(struct instrprof *profile, const struct record *record)
{
    struct instrprof_function *function = function_of(profile, record->function, record->checksum);

    switch (record->type) {
    case RECORD_BITMAP:
        add_bitmap(profile, function, record->vector);
        break;
    case RECORD_SITES:
        add_sites(function, (enum value_kind)record->value, record->count);
        break;
    case RECORD_ICALL:
        add_value(function, VALUE_CALL, record->target->guid, record);
        break;
    case RECORD_MEMOP:
        add_value(function, VALUE_MEMOP, record->value, record);
        break;
    case RECORD_VPTR:
        add_value(function, VALUE_VTABLE, record->target->guid, record);
        break;
    default:
        add_counters(profile, function, record);
    }
}

static uint64_t sum_of(const uint64_t *counters, size_t size)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < size; i++)
        sum = count_add(sum, counters[i]);
    return sum;
}

static void settle_rivals(struct instrprof *profile)
{
    const struct name *example = NULL;

    TABLE_EACH(struct size_conflict, conflict, &profile->size_conflicts) {
        struct instrprof_function *function = &profile->functions.items[conflict->key.position];
        uint64_t kept = sum_of(function->counters, function->counter_count);
        uint64_t offered = sum_of(conflict->counters, conflict->key.size);

        example = function->name;
        if (offered < kept || (offered == kept && conflict->key.size < function->counter_count))
            continue;
        function->counters = conflict->counters;
        function->counter_count = (uint32_t)conflict->key.size;
        function->mark = conflict->mark;
    }
    if (example)
        remark("left out %zu lighter versions of functions that have one hash but several numbers "
               "of counters, such as %s; merge only runs of one build",
               profile->size_conflicts.count, name_shown(profile->keys, example));
    table_deinit(&profile->size_conflicts);
}

static void rebuild_index(struct instrprof *profile)
{
    version_index_deinit(&profile->positions);
    ARRAY_EACH(function, &profile->functions)
        version_insert(&profile->positions, function->name, function->hash);
}

static void drop_uncounted(struct instrprof *profile)
{
    const struct name *example = NULL;
    size_t kept = 0;

    ARRAY_EACH(function, &profile->functions)
        if (function->counter_count) {
            profile->functions.items[kept++] = *function;
        } else {
            example = function->name;
            array_deinit(&function->values);
        }
    if (!example)
        return;
    remark("left out the values and bitmaps of %zu functions that have no \"counters\" record, "
           "such as %s",
           profile->functions.count - kept, name_shown(profile->keys, example));
    profile->functions.count = kept;
    rebuild_index(profile);
}

static int compare_build_ids(const void *left, const void *right)
{
    const struct instrprof_build_id *a = left, *b = right;

    return text_compare(label_text(a->key), label_text(b->key));
}

void instrprof_finalize(struct instrprof *profile)
{
    if (!(profile->flags & INSTRPROF_FRONT_END))
        profile->flags |= INSTRPROF_IR;
    settle_rivals(profile);
    drop_uncounted(profile);
    if (profile->dropped_bitmaps)
        remark("left out bitmaps of functions that also have a longer one; merge only runs of one "
               "build");
    profile->dropped_bitmaps = 0;
    ARRAY_EACH(function, &profile->functions)
        settle_values(&function->values);
    table_sort(&profile->build_ids, compare_build_ids);
}

static int compare_functions(const void *left, const void *right)
{
    const struct instrprof_function *a = left, *b = right;

    return a->name != b->name ? name_compare(a->name, b->name) : COMPARE(a->hash, b->hash);
}

void instrprof_sort(struct instrprof *profile)
{
    array_sort(&profile->functions, compare_functions);
    rebuild_index(profile);
}

uint64_t instrprof_largest_counter(const struct instrprof_function *function)
{
    uint64_t largest = 0;

    for (size_t i = 0; i < function->counter_count; i++)
        largest = MAX(largest, function->counters[i]);
    return largest;
}

struct instrprof_summary instrprof_summarize(const struct instrprof *profile,
                                             enum instrprof_selection selection)
{
    struct instrprof_summary summary = {0};

    summary_start(&summary.counts);
    ARRAY_EACH(function, &profile->functions) {
        if (function->mark || !instrprof_is_selected(profile, function, selection))
            continue;
        summary.counts.functions++;
        for (size_t i = 0; i < function->counter_count; i++) {
            uint64_t count = MIN(function->counters[i], INSTRPROF_MAX_COUNT);
            uint64_t *largest = i ? &summary.max_inner : &summary.counts.max_head;

            *largest = MAX(*largest, count);
            summary_add(&summary.counts, count);
        }
    }
    summary_finish(&summary.counts);
    return summary;
}
