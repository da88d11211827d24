#include "filters/match/split_functions.h"

#include "common/base/count.h"

/* Each costs a copy of the function's profile. */
enum { MAX_PARTS = 16 };

void split_functions_init(struct split_functions *splits, struct function_map *map)
{
    *splits = (struct split_functions){map, .functions = TABLE_OF(struct split_function)};
}

void split_functions_deinit(struct split_functions *splits)
{
    TABLE_EACH(struct split_function, split, &splits->functions)
        array_deinit(&split->splits);
    table_deinit(&splits->functions);
}

static struct split_part *part_named(struct split_functions *splits, struct split_function *split,
                                     const struct name *name, bool usual)
{
    ARRAY_EACH(part, &split->splits)
        if (part->name == name)
            return part;
    if (split->splits.count == MAX_PARTS)
        return NULL;
    split->unusual |= !usual;
    splits->unusual += !usual;
    array_push(&split->splits, (struct split_part){name, 0});
    return &array_last(&split->splits);
}

void split_functions_add_calls(struct split_functions *splits, const struct name *old,
                               const struct name *new, uint64_t calls)
{
    const struct name *new_name =
        function_map_new_name(splits->map, function_map_name(splits->map, old));

    if (!new_name || !calls)
        return;

    struct split_function *split = table_insert(&splits->functions, (const void *)&old);
    struct split_part *part = part_named(splits, split, new, new == new_name);

    if (part) {
        part->calls = count_add(part->calls, calls);
        split->calls = count_add(split->calls, calls);
    }
}

const struct split_function *split_functions_find(const struct split_functions *splits,
                                                  const struct name *old)
{
    const struct split_function *split = table_find(&splits->functions, (const void *)&old);

    return split && split->unusual ? split : NULL;
}
