/* The records of an instrumentation profile, kept function by function. A function has few, so a
 * short list finds one without the cache misses of a table of all keys. */
#ifndef FILTERS_AGGREGATE_COUNTED_H
#define FILTERS_AGGREGATE_COUNTED_H

#include "common/base/output.h"
#include "common/instr/versions.h"
#include "filters/aggregate/atoms.h"
#include "filters/aggregate/merge.h"

struct counted_function {
    uint64_t name_rank;
    const struct name *name;
    uint64_t hash;
    struct counted_item *items;
    uint32_t types; /* Of its items, as bits. */
};

struct counted {
    const struct atoms *atoms; /* Borrowed. */
    ARRAY(struct counted_function) functions;
    struct version_index versions;
    struct table far_items; /* Those too far down a list to be found by walking. */
    struct arena arena;
};

void counted_init(struct counted *counted, const struct atoms *atoms);
void counted_deinit(struct counted *counted);

/* For a record of which record_is_instrumentation holds. */
void counted_add(struct counted *counted, const struct record *record, struct weight weight);

/* Needs atoms_rank. Nothing may be added afterwards. */
void counted_sort(struct counted *counted);
void counted_write(const struct counted *counted, enum record_type type, struct output *output);

#endif
