#include "common/base/index.h"

#include "common/base/memory.h"

enum { FIRST_SIZE = 16, SMALLEST_SPARSE = 1 << 8, LARGEST_SPARSE = 1 << 15 };

static void place(struct index *index, struct index_slot slot)
{
    size_t at = slot.hash & index->mask;

    while (index->slots[at].position_plus_one)
        at = (at + 1) & index->mask;
    index->slots[at] = slot;
}

static void grow(struct index *index)
{
    struct index_slot *old = index->slots;
    size_t old_size = old ? index->mask + 1 : 0;
    size_t size = old ? 2 * old_size : FIRST_SIZE;

    index->slots = xcalloc_scattered(size * sizeof *index->slots);
    index->mask = size - 1;
    for (size_t i = 0; i < old_size; i++)
        if (old[i].position_plus_one)
            place(index, old[i]);
    free(old);
}

/* A collision costs a mispredicted branch, which is most of a search in an index that fits the
 * caches. Tiny indexes can be many, and so are kept as full as large ones. */
static size_t capacity(const struct index *index)
{
    bool is_sparse = index->mask >= SMALLEST_SPARSE && index->mask < LARGEST_SPARSE;

    return is_sparse ? index->mask / 8 : index->mask - index->mask / 4;
}

void index_add(struct index *index, uint64_t hash, size_t position)
{
    if (position >= INT32_MAX)
        fail("more than %d distinct keys", INT32_MAX);
    if (!index->slots || index->count >= capacity(index))
        grow(index);
    place(index, (struct index_slot){(uint32_t)hash, (uint32_t)position + 1});
    index->count++;
}

void index_deinit(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
