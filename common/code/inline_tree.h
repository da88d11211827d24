/* The tree of what was inlined into one function. DWARF (source.h) and pseudo-probes (probes.h)
 * each give one, and function_inline_tree picks between them. */
#ifndef COMMON_CODE_INLINE_TREE_H
#define COMMON_CODE_INLINE_TREE_H

#include "common/intern/keys.h"

struct source_line {
    const struct inline_scope *scope; /* The function that the line is in; NULL if unknown. */
    uint32_t line, file;              /* See function_file_name. */
    /* The location in a line-based profile: lines since the scope's first, modulo 65536, and the
     * base discriminator, or the whole of a flow-sensitive one. */
    uint32_t offset, discriminator;
    uint32_t factor; /* How many executions of the line one of the instruction stands for. */
    uint16_t column; /* 0 if unknown. */
    uint16_t probe;  /* The index of a call's pseudo-probe, or 0. */
};

/* The function itself, or one inlined copy of a function. */
struct inline_scope {
    /* From DWARF: the linkage name, else the plain one; canonical, and followed by a NUL. From
     * probes: the descriptor's, which may be empty. */
    struct text name;
    const struct inline_scope *caller; /* NULL for the root, or if clang lost track of it. */
    struct location call_site;         /* In the caller. */
    uint32_t number;                   /* Its position in the tree. */

    /* From DWARF only. */
    uint32_t first_line;
    struct source_line call; /* The call site in full. */
    void *die;               /* Private. */

    /* From probes only. */
    const struct probe_descriptor *descriptor;
    uint64_t stray_root; /* If clang left it outside the function's own tree, its root's GUID. */
};

/* The root first, and callers before their inlinees. */
struct inline_tree {
    const struct inline_scope *items;
    size_t count;
};

#endif
