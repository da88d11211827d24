/* What the profiled binaries say about each function: how large it is, alone and wherever it was
 * inlined, and which compilation units can see its definition. */
#ifndef FILTERS_PREINLINE_FUNCTION_SIZES_H
#define FILTERS_PREINLINE_FUNCTION_SIZES_H

#include "common/base/table.h"
#include "common/elf/binary.h"
#include "common/intern/keys.h"

struct function_sizes {
    struct table sizes, homes, definitions;
    bool shows_lto;
};

void function_sizes_init(struct function_sizes *code);
void function_sizes_deinit(struct function_sizes *code);

/* Measures the binary's functions whose names are among the keys, and says whether there were
 * any. Keep each binary open until the last has been added. */
bool function_sizes_add_binary(struct function_sizes *code, struct binary *binary,
                               const struct keys *keys);

/* The bytes of the function without its inlinees: in the copies that were inlined through most of
 * these callers, else out of line, else in any copy. False if there is no code of it. */
bool function_size(const struct function_sizes *code, const struct context *callers,
                   const struct name *function, uint64_t *size);

enum reach {
    REACH_SAME_UNIT, /* Also if nothing is known. */
    REACH_OTHER_UNIT,
    REACH_OTHER_BINARY,
};

/* Where the callee's definition is, seen from the caller's. */
enum reach callee_reach(const struct function_sizes *code, const struct name *caller,
                        const struct name *callee);

#endif
