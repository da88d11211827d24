#include "common/base/memory.h"

#include <stdio.h>
#include <string.h>

enum { ARENA_BLOCK_SIZE = 64 * 1024, ARENA_ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *previous;
    char data[];
};

static void *checked(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *xrealloc(void *old, size_t size)
{
    return xreallocarray(old, size, 1);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *string)
{
    return checked(strdup(string));
}

char *xstrndup(const char *string, size_t size)
{
    return checked(strndup(string, size));
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    char *result;

    va_start(arguments, format);
    int size = vasprintf(&result, format, arguments);
    va_end(arguments);
    return checked(size < 0 ? NULL : result);
}

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = xcalloc(1, sizeof *block + size);

    block->previous = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        fail("out of memory");
    if (size > ARENA_BLOCK_SIZE / 4)
        return add_block(arena, size);
    size = (size + ARENA_ALIGNMENT - 1) & -(size_t)ARENA_ALIGNMENT;
    if (size >= arena->left) {
        arena->next = add_block(arena, ARENA_BLOCK_SIZE);
        arena->left = ARENA_BLOCK_SIZE;
    }
    arena->next += size;
    arena->left -= size;
    return arena->next - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size + 1);

    return size ? memcpy(copy, data, size) : copy;
}

void arena_deinit(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}
