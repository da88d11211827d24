/* Allocation that fails the program rather than return NULL. Release the results with free(). */
#ifndef COMMON_BASE_MEMORY_H
#define COMMON_BASE_MEMORY_H

#include "common/base/diag.h"

#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
/* libiberty calls this; without it, the linker would bring in a second xmalloc. */
NEVER_NULL void *xrealloc(void *old, size_t size);
/* For memory that is read at random. If it is large, it asks for huge pages, to spare the TLB. */
NEVER_NULL void *xcalloc_scattered(size_t size);
NEVER_NULL void *xreallocarray(void *old, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *string);
NEVER_NULL char *xstrndup(const char *string, size_t size);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1);

/* Starts to load memory that will soon be read. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    /* Without an effect, GCC would drop calls to a function that only prefetches. */
    __asm__ volatile("");
}

/* Many small objects that die together. A zeroed arena is empty. */
struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left, size;
};

/* Zeroed, aligned to 8 bytes, and valid until arena_deinit. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
/* A copy with a NUL after it. */
NEVER_NULL void *arena_copy(struct arena *arena, const void *data, size_t size);
void arena_deinit(struct arena *arena);

#endif
