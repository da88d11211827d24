/* A hash index: finds positions in an array that the caller keeps, and leaves comparing keys to
 * the caller. A zeroed index is empty. For keys of a fixed size, table.h is simpler.
 *
 *     struct index_search search = index_search(&index, hash);
 *     while (index_next(&search))
 *         if (same(items[search.position], key))
 *             return items[search.position];
 *     index_add(&index, hash, new_position);
 */
#ifndef COMMON_BASE_INDEX_H
#define COMMON_BASE_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct index_slot {
    uint32_t hash;
    uint32_t position_plus_one; /* 0 marks a free slot. */
};

struct index {
    struct index_slot *slots; /* Owned. */
    size_t mask, count;
};

struct index_search {
    const struct index *index;
    size_t slot;
    uint32_t hash;
    uint32_t position; /* The candidate, after index_next has returned true. */
};

static inline struct index_search index_search(const struct index *index, uint64_t hash)
{
    return (struct index_search){.index = index, .slot = (uint32_t)hash, .hash = (uint32_t)hash};
}

/* The index must not be empty. */
static inline void index_prefetch(const struct index_search *search)
{
    __builtin_prefetch(&search->index->slots[search->slot & search->index->mask]);
}

static inline bool index_next(struct index_search *search)
{
    if (!search->index->slots)
        return false;
    for (;;) {
        struct index_slot slot = search->index->slots[search->slot++ & search->index->mask];

        if (!slot.position_plus_one)
            return false;
        if (slot.hash == search->hash) {
            search->position = slot.position_plus_one - 1;
            return true;
        }
    }
}

void index_add(struct index *index, uint64_t hash, size_t position);
void index_deinit(struct index *index);

#endif
