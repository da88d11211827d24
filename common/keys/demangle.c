#include "common/keys/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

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
    char *whole = readable ? xasprintf("%s%s", readable, symbol + stem_size) : xstrdup(symbol);

    free(readable);
    free(stem);
    return whole;
}
