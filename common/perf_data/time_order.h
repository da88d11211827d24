/* Puts records back in order of time. perf copies one CPU's buffer after another, so a sample may
 * stand before the mapping that it needs. It marks the end of each round of buffers, and nothing
 * after a round is older than what came before that round. */
#ifndef COMMON_PERF_DATA_TIME_ORDER_H
#define COMMON_PERF_DATA_TIME_ORDER_H

#include "common/base/buffer.h"
#include "common/perf_data/record.h"

struct held_record {
    uint64_t time;
    size_t position; /* In bytes. */
    const char *file;
    uint64_t offset;
};

struct time_order {
    void (*deliver)(void *context, const struct perf_record *record);
    void *context;
    size_t limit; /* Past this many bytes, the older half goes out without waiting for a round. */

    struct buffer bytes;
    ARRAY(struct held_record) held, due;
    uint64_t latest, latest_before_round;
    uint64_t forced_until;
    uint64_t late_changes; /* Records other than samples that the limit has left out of order. */
};

/* Copies the record, or delivers it at once if its time is 0. */
void time_order_add(struct time_order *order, const struct perf_record *record, uint64_t time);
void time_order_end_round(struct time_order *order);
/* Delivers the rest, and frees everything. */
void time_order_finish(struct time_order *order);

#endif
