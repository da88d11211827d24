#include "common/base/radix.h"

#include "common/base/array.h"

#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static uint64_t key_at(const char *item)
{
    uint64_t key;

    memcpy(&key, item, sizeof key);
    return key;
}

static void sort_by_digit(char *to, const char *from, size_t count, size_t size, unsigned shift)
{
    const char *end = from + count * size;
    size_t starts[DIGITS + 1] = {0};

    for (const char *item = from; item < end; item += size)
        starts[(key_at(item) >> shift) % DIGITS + 1] += size;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (const char *item = from; item < end; item += size) {
        size_t *next = &starts[(key_at(item) >> shift) % DIGITS];

        for (size_t word = 0; word < size; word += sizeof(uint64_t))
            memcpy(to + *next + word, item + word, sizeof(uint64_t));
        *next += size;
    }
}

static void sort_by_key(void *items, size_t count, size_t size)
{
    char *from = items;
    uint64_t differing = 0;

    for (size_t i = 1; i < count; i++)
        differing |= key_at(from + i * size) ^ key_at(from);
    if (!differing)
        return;
    char *spare = xreallocarray(NULL, count, size), *to = spare;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS)
        if ((differing >> shift) % DIGITS) {
            char *sorted = to;

            sort_by_digit(to, from, count, size, shift);
            to = from;
            from = sorted;
        }
    if (from != items)
        memcpy(items, from, count * size);
    free(spare);
}

void radix_sort(void *items, size_t count, size_t size,
                int (*break_tie)(const void *, const void *))
{
    char *bytes = items;

    sort_by_key(items, count, size);
    for (size_t first = 0, end = 0; break_tie && first < count; first = end) {
        while (end < count && key_at(bytes + end * size) == key_at(bytes + first * size))
            end++;
        if (end - first > 1)
            qsort(bytes + first * size, end - first, size, break_tie);
    }
}
