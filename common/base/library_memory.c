/* Makes a failed allocation fatal inside libraries too. libelf and libdw report one as damage, as a
 * missing section or not at all, and libdw may crash afterwards, so it cannot be told from outside.
 * The sanitizers bring an allocator of their own, which must stay in charge. */
#include "common/base/diag.h"

#include <dlfcn.h>
#include <stdlib.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if !defined __SANITIZE_ADDRESS__ && !__has_feature(address_sanitizer)

/* The next definition of the function, which is libc's or that of a preloaded allocator. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *next;                                                             \
        next ?: (next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                              \
    })

static void *require(void *memory, size_t size)
{
    if (!memory && size)
        fail_out_of_memory();
    return memory;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
void *malloc(size_t size)
{
    return require(NEXT(malloc)(size), size);
}

void *calloc(size_t count, size_t size)
{
    return require(NEXT(calloc)(count, size), count && size);
}

void *realloc(void *old, size_t size)
{
    return require(NEXT(realloc)(old, size), size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
