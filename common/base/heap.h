/* An ARRAY kept as a priority queue. `compare` is as for qsort, and the least item leaves first. */
#ifndef COMMON_BASE_HEAP_H
#define COMMON_BASE_HEAP_H

#include "common/base/array.h"

#define heap_push(array, item, compare)                                                            \
    ({                                                                                             \
        array_push(array, item);                                                                   \
        heap_raise_last((array)->items, (array)->count, sizeof *(array)->items, compare);          \
    })

/* The heap must not be empty. */
#define heap_pop(array, compare)                                                                   \
    (heap_move_least_last((array)->items, (array)->count, sizeof *(array)->items, compare),        \
     (array)->items[--(array)->count])

void heap_raise_last(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *));
void heap_move_least_last(void *items, size_t count, size_t size,
                          int (*compare)(const void *, const void *));

#endif
