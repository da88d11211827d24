#include "filters/match/missing_functions.h"

static void mark_one(struct function_map *map, const struct name *name,
                     enum missing_reason missing_reason, entry_array *pending)
{
    struct map_entry *entry = function_map_entry(map, name);

    if (entry->missing_reason != MISSING_UNEXPLAINED || binary_index_defines(&map->new, name))
        return;
    entry->missing_reason = missing_reason;
    array_push(pending, entry);
}

static void mark_with_callees(struct function_map *map, const struct name *name,
                              enum missing_reason missing_reason)
{
    entry_array pending = {0};

    mark_one(map, name, missing_reason, &pending);
    while (pending.count) {
        const struct map_entry *entry = pending.items[--pending.count];

        ARRAY_EACH(version, &entry->versions)
            ARRAY_EACH(call, &(*version)->calls)
                mark_one(map, call->callee, missing_reason, &pending);
    }
    array_deinit(&pending);
}

void mark_foreign(struct function_map *map)
{
    ARRAY_EACH(each, &map->profiled) {
        struct map_entry *entry = *each;

        if (!map->has_old && binary_index_imports(&map->new, entry->name))
            mark_with_callees(map, entry->name, MISSING_FOREIGN);
        if (map->has_old && !binary_index_defines(&map->old, entry->name) &&
            !binary_index_defines(&map->new, entry->name))
            entry->missing_reason = MISSING_FOREIGN;
    }
}

void mark_gone(struct function_map *map, const struct name *name)
{
    mark_with_callees(map, name, MISSING_GONE);
}

static bool inlined_own_function(struct function_map *map, const struct function_samples *samples)
{
    ARRAY_EACH(inlinee, &samples->inlinees) {
        const struct name *name = function_map_name(map, (*inlinee)->name);
        const struct name *new_name = function_map_new_name(map, name);

        if (new_name ? !function_map_name_parts(map, new_name)->standard
                     : inlined_own_function(map, *inlinee))
            return true;
    }
    return false;
}

void mark_gone_roots(struct function_map *map)
{
    ARRAY_EACH(function, &map->profile->functions) {
        const struct name *name = function_map_name(map, (*function)->name);

        if (function_map_is_missing(map, name) &&
            (map->has_old || inlined_own_function(map, *function)))
            mark_gone(map, name);
    }
}
