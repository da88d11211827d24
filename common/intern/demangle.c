#include "common/intern/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

/* libiberty cannot read some of the template arguments that clang writes since version 18. They
 * follow the function's own name, which can be read when they are cut off. NULL if not even so. */
static char *demangle_start(const char *symbol, int options)
{
    enum { MAX_ATTEMPTS = 32 };
    const char *cut = strstr(symbol, "Tn");
    size_t size = cut ? (size_t)(cut - symbol) : strlen(symbol);

    for (int attempt = 0; attempt < MAX_ATTEMPTS && (cut = memrchr(symbol, 'I', size)); attempt++) {
        size = (size_t)(cut - symbol);

        char *start = xasprintf("%.*s%s", (int)size, symbol, symbol[2] == 'N' ? "E" : "");
        char *readable = cplus_demangle(start, options);
        char *whole = readable ? xasprintf("%s<%s>", readable, cut) : NULL;

        free(readable);
        free(start);
        if (whole)
            return whole;
    }
    return NULL;
}

char *demangle(const char *symbol, bool with_parameters)
{
    int options = DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0);
    size_t stem_size = strlen(symbol);

    /* Rust's older mangling has dots of its own, always before the closing E. */
    const char *rust_hash = strstr(symbol, "17h");
    const char *dot = strchr(rust_hash && strlen(rust_hash) > 19 ? rust_hash : symbol, '.');
    if (dot)
        stem_size = (size_t)(dot - symbol);
    char *stem = xstrndup(symbol, stem_size);
    char *readable = cplus_demangle(stem, options);
    if (!readable && strncmp(stem, "_Z", 2) == 0)
        readable = demangle_start(stem, options);
    char *whole = readable ? xasprintf("%s%s", readable, symbol + stem_size) : xstrdup(symbol);

    free(readable);
    free(stem);
    return whole;
}
