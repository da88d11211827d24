/* The index of a binary's pseudo-probe sections. Private to this folder. */
#ifndef COMMON_PROBES_PROBE_TABLE_H
#define COMMON_PROBES_PROBE_TABLE_H

#include "common/base/cursor.h"
#include "common/probes/probes.h"

struct probe_tree {
    uint64_t function; /* The number of the function that holds its probes. */
    uint64_t base;     /* The address from which its first step counts. */
    size_t position;   /* In .pseudo_probe. */
    uint64_t root;     /* The GUID there. */
    bool is_stray;     /* Probes of an inlinee that lost track of where they were inlined. */
};

struct probe_table {
    char *section_name; /* For messages. */
    struct cursor section;
    ARRAY(struct probe_descriptor) descriptors; /* By GUID. */
    ARRAY(struct probe_tree) trees;             /* By function, its own tree first. */
};

const struct probe_table *binary_probe_table(struct binary *binary);

#endif
