/* Every distinct key with its merged value, in memory. A key is split into its last field and a
 * group, which holds the fields before that and is shared by, say, all ranges with one start. */
#ifndef AGGREGATE_TOTALS_H
#define AGGREGATE_TOTALS_H

#include "common/stream/writer.h"
#include "filters/aggregate/bodies.h"
#include "filters/aggregate/counted.h"
#include "filters/aggregate/merge.h"

struct group {
    struct {
        uint32_t atoms[RECORD_MAX_FIELDS - 2];
    } key;
};

struct row {
    struct {
        uint32_t group, atom;
    } key;
    uint64_t number;
};

/* The records of one type. */
struct shelf {
    struct table groups, rows;
    struct group last_group;
    uint32_t last_group_position;
};

struct totals {
    struct atoms atoms;
    struct bodies bodies;
    struct shelf shelves[RECORD_TYPE_COUNT]; /* For the types that have no body. */
    struct counted counted;
};

void totals_init(struct totals *totals, struct keys *keys, bool expand);
void totals_add(struct totals *totals, const struct record *record, struct weight weight);
void totals_deinit(struct totals *totals);

/* Writes the records in a fixed order. Nothing may be added afterwards. */
void totals_write(struct totals *totals, struct writer *writer);

/* How many of a record's first fields make its group. */
static inline size_t group_size(const struct record_schema *schema)
{
    if (schema == &record_schemas[RECORD_SAMPLE])
        return 0;
    return schema->field_count - (value_field(schema) ? 2 : 1);
}

#endif
