/* Records of any type that has one number for a value, or none. A key is split into its last field
 * and a group, which holds the fields before that and is shared by, say, all ranges with one start.
 */
#ifndef FILTERS_AGGREGATE_RECORD_TABLE_H
#define FILTERS_AGGREGATE_RECORD_TABLE_H

#include "common/base/output.h"
#include "filters/aggregate/field_ids.h"
#include "filters/aggregate/merge.h"

struct key_prefix {
    struct {
        uint32_t ids[RECORD_MAX_FIELDS - 2];
    } key;
};

/* The records of one type. */
struct type_table {
    struct table groups, rows;
    struct key_prefix last_group;
    uint32_t last_group_position;
};

struct record_table {
    struct field_ids *ids; /* Borrowed. */
    struct type_table by_type[RECORD_TYPE_COUNT];
};

void record_table_init(struct record_table *records, struct field_ids *ids);
void record_table_deinit(struct record_table *records);

void record_table_add(struct record_table *records, const struct record *record,
                      struct weight weight);

/* Frees memory for the sorting. Nothing may be added afterwards. */
void record_table_close(struct record_table *records);
/* Sets `used[field id]` for each context in a key. */
void record_table_mark_contexts(const struct record_table *records, bool *used);
/* Needs field_ids_rank. */
void record_table_write(const struct record_table *records, enum record_type type,
                        struct output *output);

#endif
