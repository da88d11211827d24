#include "common/base/range_map.h"

void range_map_add(struct range_map *map, uint64_t start, uint64_t end, size_t value)
{
    if (start < end)
        array_push(&map->ranges, (struct mapped_range){.start = start, .end = end, .value = value});
}

/* A search walks backwards, so the least value comes last. */
static int compare_ranges(const void *left, const void *right)
{
    const struct mapped_range *a = left, *b = right;

    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->value, a->value);
}

void range_map_seal(struct range_map *map)
{
    uint64_t reach = 0;

    array_sort(&map->ranges, compare_ranges);
    ARRAY_EACH(range, &map->ranges)
        range->reach = reach = MAX(reach, range->end);
}

const struct mapped_range *range_map_find(const struct range_map *map, uint64_t address)
{
    const struct mapped_range *ranges = map->ranges.items;

    for (size_t i = COUNT_BELOW(address + 1, map->ranges); i && ranges[i - 1].reach > address; i--)
        if (ranges[i - 1].end > address)
            return &ranges[i - 1];
    return NULL;
}

void range_map_deinit(struct range_map *map)
{
    array_deinit(&map->ranges);
}
