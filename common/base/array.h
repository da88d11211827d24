/* Growable arrays. A zeroed array is empty, and growing one moves its items. The macros evaluate
 * their array argument more than once.
 *
 *     ARRAY(struct range) ranges = {0};
 *     array_push(&ranges, (struct range){start, end});
 *     ARRAY_EACH (range, &ranges)
 *         use(range->start);
 *     array_deinit(&ranges);
 */
#ifndef COMMON_BASE_ARRAY_H
#define COMMON_BASE_ARRAY_H

#include "common/base/memory.h"

#include <stdbool.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `wanted` items in all. */
#define array_reserve(array, wanted)                                                               \
    ((void)((array)->items =                                                                       \
                array_room((array)->items, &(array)->capacity, (wanted), sizeof *(array)->items)))

#define array_push(array, ...)                                                                     \
    ({                                                                                             \
        __typeof__(*(array)->items) pushed_ = (__VA_ARGS__);                                       \
        array_reserve(array, (array)->count + 1);                                                  \
        (void)((array)->items[(array)->count++] = pushed_);                                        \
    })

/* For a table by id: points to the item at this position, after adding zeroed ones up to it. */
#define array_slot(array, position)                                                                \
    ({                                                                                             \
        while ((array)->count <= (position))                                                       \
            array_push(array, (__typeof__(*(array)->items)){0});                                   \
        &(array)->items[position];                                                                 \
    })

#define array_last(array) ((array)->items[(array)->count - 1])

#define array_sort(array, compare)                                                                 \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)   \
                        : (void)0)

#define array_deinit(array)                                                                        \
    (free((void *)(array)->items), (array)->items = NULL,                                          \
     (void)((array)->count = (array)->capacity = 0))

/* Declares `item`, a pointer to each item in turn. The array must not grow meanwhile. */
#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(*(array)->items) *(item) = (array)->items;                                     \
         (item) && (item) < (array)->items + (array)->count; (item)++)

NEVER_NULL static inline void *array_room(void *items, size_t *capacity, size_t wanted,
                                          size_t item_size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 2);
    return xreallocarray(items, *capacity, item_size);
}

#endif
