#include "common/format/name_table.h"

/* While names are gathered, a position only tells whether its name has been seen. */
static void add_name(struct name_table *table, const struct name *name)
{
    if (!table->positions[name->id])
        array_push(&table->sorted, name);
    table->positions[name->id] = 1;
}

static void add_samples(struct name_table *table, const struct function_samples *samples)
{
    add_name(table, samples->name);
    ARRAY_EACH(target, &samples->targets)
        add_name(table, target->name);
    ARRAY_EACH(vtable, &samples->vtables)
        add_name(table, vtable->name);
    ARRAY_EACH(inlinee, &samples->inlinees)
        add_samples(table, *inlinee);
}

struct name_table name_table_of(const struct profile *profile)
{
    struct name_table table = {.positions = xcalloc(profile->keys->names.count, sizeof(uint32_t))};

    ARRAY_EACH(function, &profile->functions) {
        add_samples(&table, *function);
        for (const struct context *caller = (*function)->callers; caller; caller = caller->parent)
            add_name(&table, caller->frame.name);
    }
    array_sort(&table.sorted, name_pointer_compare);
    for (size_t i = 0; i < table.sorted.count; i++)
        table.positions[table.sorted.items[i]->id] = (uint32_t)i;
    return table;
}

void name_table_deinit(struct name_table *table)
{
    array_deinit(&table->sorted);
    free(table->positions);
}

size_t name_table_hashed(const struct name_table *table)
{
    size_t plain = table->sorted.count;

    while (plain && !table->sorted.items[plain - 1]->text)
        plain--;
    return table->sorted.count - plain;
}

struct name_counts count_names(const struct profile *profile)
{
    bool any_hashed = false;

    ARRAY_EACH(name, &profile->keys->names)
        any_hashed |= !(*name)->text;
    if (!any_hashed)
        return (struct name_counts){0};
    struct name_table table = name_table_of(profile);
    size_t hashed = name_table_hashed(&table), all = table.sorted.count;
    name_table_deinit(&table);
    return (struct name_counts){hashed, all - hashed};
}
