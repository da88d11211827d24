/* Finds the range that holds an address. Add the ranges, seal the map, then search it. A zeroed map
 * is empty. */
#ifndef COMMON_BASE_RANGE_MAP_H
#define COMMON_BASE_RANGE_MAP_H

#include "common/base/array.h"

struct mapped_range {
    uint64_t start, end; /* The end is excluded. */
    uint64_t reach;      /* The greatest end up to here. */
    size_t value;
};

struct range_map {
    ARRAY(struct mapped_range) ranges;
};

void range_map_add(struct range_map *map, uint64_t start, uint64_t end, size_t value);
void range_map_seal(struct range_map *map);

/* NULL if there is none. Of several: the one that starts last, then that of the least value. */
const struct mapped_range *range_map_find(const struct range_map *map, uint64_t address);

void range_map_deinit(struct range_map *map);

/* How many of the sorted items, each of which begins with a uint64_t, have one below `address`. */
static inline size_t count_below(uint64_t address, const void *items, size_t count,
                                 size_t item_size)
{
    size_t low = 0;

    while (count) {
        size_t half = count / 2;
        const uint64_t *middle = (const void *)((const char *)items + (low + half) * item_size);

        low += *middle < address ? count - half : 0;
        count = half;
    }
    return low;
}

#define COUNT_BELOW(address, list)                                                                 \
    count_below(address, (list).items, (list).count, sizeof *(list).items)

#endif
