/* Sorts by eight bytes at a time, which misses the cache far less often than comparing pairs. */
#include "filters/aggregate/text_sort.h"

#include "common/base/memory.h"
#include "common/base/radix.h"

#include <endian.h>

struct sort_item {
    uint64_t bytes; /* Eight of the text's, as a number that orders as they do. */
    uint32_t position;
};

static uint64_t bytes_at(struct text text, size_t offset)
{
    uint64_t bytes = 0;

    if (offset + sizeof bytes <= text.size)
        memcpy(&bytes, text.data + offset, sizeof bytes);
    else if (offset < text.size)
        memcpy(&bytes, text.data + offset, text.size - offset);
    return be64toh(bytes);
}

static int compare_whole(const void *left, const void *right, void *argument)
{
    const struct sort_item *a = left, *b = right;
    const struct text *texts = argument;

    return text_compare(texts[a->position], texts[b->position]);
}

/* The items' texts agree up to `offset`. */
static void sort_from(struct sort_item *items, size_t count, const struct text *texts,
                      size_t offset)
{
    enum { FEW = 32, LONGEST_PREFIX = 256 };

    if (count <= FEW || offset >= LONGEST_PREFIX) {
        qsort_r(items, count, sizeof *items, compare_whole, (void *)texts);
        return;
    }
    for (size_t i = 0; i < count; i++)
        items[i].bytes = bytes_at(texts[items[i].position], offset);
    radix_sort(items, count, sizeof *items, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].bytes == items[first].bytes)
            end++;
        if (end - first > 1)
            sort_from(items + first, end - first, texts, offset + sizeof items->bytes);
    }
}

uint32_t *rank_texts(const struct text *texts, size_t count)
{
    struct sort_item *items = xcalloc(count, sizeof *items);

    for (size_t i = 0; i < count; i++)
        items[i].position = (uint32_t)i;
    sort_from(items, count, texts, 0);
    uint32_t *ranks = xcalloc(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[items[i].position] = (uint32_t)i;
    free(items);
    return ranks;
}
