#include "common/base/heap.h"

static void swap(char *a, char *b, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char byte = a[i];

        a[i] = b[i];
        b[i] = byte;
    }
}

void heap_raise_last(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *))
{
    char *heap = items;

    for (size_t child = count - 1; child > 0; child = (child - 1) / 2) {
        char *parent = heap + (child - 1) / 2 * size;

        if (compare(parent, heap + child * size) <= 0)
            return;
        swap(parent, heap + child * size, size);
    }
}

void heap_move_least_last(void *items, size_t count, size_t size,
                          int (*compare)(const void *, const void *))
{
    char *heap = items;

    swap(heap, heap + --count * size, size);
    for (size_t parent = 0, child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && compare(heap + (child + 1) * size, heap + child * size) < 0;
        if (compare(heap + parent * size, heap + child * size) <= 0)
            return;
        swap(heap + parent * size, heap + child * size, size);
    }
}
