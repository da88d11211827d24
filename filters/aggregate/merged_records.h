/* Every distinct key with its merged value, in memory. Each record goes to one of three stores:
 *
 *     sample_table.h    the counts of sample profiles, under their context, function and checksum
 *     counter_table.h   instrumentation, under its function and hash; only here are values vectors
 *     record_table.h   all the rest, in hash tables of whole keys
 *
 * The first two make use of a function's records arriving together, and so spare most look-ups: on
 * the record table, sample profiles take twice as long. Each store writes one type at a time, in
 * the order of sort(1) in the C locale. A tab sorts before all that a field can hold, so that is
 * the order of the fields' ranks in field_ids.h. */
#ifndef FILTERS_AGGREGATE_MERGED_RECORDS_H
#define FILTERS_AGGREGATE_MERGED_RECORDS_H

#include "filters/aggregate/counter_table.h"
#include "filters/aggregate/record_table.h"
#include "filters/aggregate/sample_table.h"

struct merged_records {
    struct field_ids ids;
    struct sample_table sample_table;
    struct counter_table counters;
    struct record_table records;
};

/* `keys` must outlive the totals, which must not move. */
void merged_records_init(struct merged_records *merged, struct keys *keys, bool expand);
void merged_records_add(struct merged_records *merged, const struct record *record,
                        struct weight weight);
/* Adds what it is given with the weight 1. */
struct record_sink merged_records_sink(struct merged_records *merged);
void merged_records_deinit(struct merged_records *merged);

/* Writes the records and the definitions that they need. Nothing may be added afterwards. */
void merged_records_write(struct merged_records *merged, struct output *output);

#endif
