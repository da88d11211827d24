/* The records of an instrumentation profile, kept function by function. A function has few, so a
 * short list finds one without the cache misses of a table of all keys. */
#ifndef FILTERS_AGGREGATE_COUNTER_TABLE_H
#define FILTERS_AGGREGATE_COUNTER_TABLE_H

#include "common/base/output.h"
#include "common/instrprof/version_index.h"
#include "filters/aggregate/field_ids.h"
#include "filters/aggregate/merge.h"

struct counter_function {
    uint64_t name_rank;
    const struct name *name;
    uint64_t hash;
    struct counter_item *items;
    uint32_t types; /* Of its items, as bits. */
};

struct counter_table {
    const struct field_ids *ids; /* Borrowed. */
    ARRAY(struct counter_function) functions;
    struct version_index versions;
    struct table far_items; /* Those too far down a list to be found by walking. */
    struct arena arena;
};

void counter_table_init(struct counter_table *counters, const struct field_ids *ids);
void counter_table_deinit(struct counter_table *counters);

/* For a record of which record_is_instrumentation holds. */
void counter_table_add(struct counter_table *counters, const struct record *record,
                       struct weight weight);

/* Needs field_ids_rank. Nothing may be added afterwards. */
void counter_table_sort(struct counter_table *counters);
void counter_table_write(const struct counter_table *counters, enum record_type type,
                         struct output *output);

#endif
