/* The counts of a sample profile, kept function by function. Its records come in runs that share
 * their first three fields, so one look-up serves a whole run, where a table of all keys would miss
 * the cache at every record. */
#ifndef FILTERS_AGGREGATE_SAMPLE_TABLE_H
#define FILTERS_AGGREGATE_SAMPLE_TABLE_H

#include "common/base/output.h"
#include "filters/aggregate/field_ids.h"
#include "filters/aggregate/merge.h"

/* What follows a function profile's key in one record. */
struct count_entry {
    uint32_t type : 5;      /* An enum record_type. */
    uint32_t location : 27; /* A field id; 0 if the type has none. */
    uint32_t target;        /* Likewise. */
    uint64_t count;
};

typedef ARRAY(struct count_entry) count_entry_array;

struct function_counts {
    struct {
        const struct context *context;
        const struct name *function;
        uint64_t checksum;
    } key;
    count_entry_array entries;
    uint32_t ids[3]; /* Of the key; after sample_table_sort, their ranks. */
    uint32_t merged; /* How many entries there were when repeats were last merged. */
};

struct sample_table {
    struct field_ids *ids; /* Borrowed. */
    struct table functions;
    struct function_counts *current;
    count_entry_array run; /* For the current function. */
    uint32_t types;        /* Those that occur, as bits. */
};

void sample_table_init(struct sample_table *sample_table, struct field_ids *ids);
void sample_table_deinit(struct sample_table *sample_table);

/* For a record of which record_has_function_key holds. */
void sample_table_add(struct sample_table *sample_table, const struct record *record,
                      struct weight weight);

/* Sets `used[field id]` for each context in a key. */
void sample_table_mark_contexts(const struct sample_table *sample_table, bool *used);

/* Needs field_ids_rank. Nothing may be added afterwards. */
void sample_table_sort(struct sample_table *sample_table);
void sample_table_write(const struct sample_table *sample_table, enum record_type type,
                        struct output *output);

#endif
