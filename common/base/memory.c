#include "common/base/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { ARENA_BLOCK_SIZE = 64 * 1024, ARENA_ALIGNMENT = 8, HUGE_PAGE = 2 * 1024 * 1024 };

struct arena_block {
    struct arena_block *previous;
    char data[];
};

static void *checked(void *memory)
{
    if (!memory)
        fail_out_of_memory();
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

void *xcalloc_scattered(size_t size)
{
    if (size < HUGE_PAGE)
        return xcalloc(1, size);
    size = roundup(size, HUGE_PAGE);
    void *memory = checked(aligned_alloc(HUGE_PAGE, size));
    /* Only a hint: the memory is as good without. */
    madvise(memory, size, MADV_HUGEPAGE);
    return memset(memory, 0, size);
}

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = xcalloc_scattered(sizeof *block + size);

    arena->size += size;
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        fail_out_of_memory();
    if (size > ARENA_BLOCK_SIZE / 4)
        return add_block(arena, size);
    size = (size + ARENA_ALIGNMENT - 1) & -(size_t)ARENA_ALIGNMENT;
    if (size >= arena->left) {
        arena->left = arena->size < (size_t)2 * HUGE_PAGE ? ARENA_BLOCK_SIZE
                                                          : HUGE_PAGE - sizeof(struct arena_block);
        arena->next = add_block(arena, arena->left);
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
