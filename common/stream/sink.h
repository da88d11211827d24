/* Where the reader of a file format delivers what it reads, record by record. */
#ifndef COMMON_STREAM_SINK_H
#define COMMON_STREAM_SINK_H

#include "common/stream/reader.h"

struct record_sink {
    struct keys *keys; /* Borrowed; the records' keys are made here. */
    /* The record and its lists are valid during the call only. */
    void (*put)(const struct record_sink *sink, const struct record *record);
    void *state; /* For `put`. */

    /* Set by load.h, for reader_fail within `put`. It names the file, and a stream's line. */
    const struct reader *reader;
};

static inline void sink_put(const struct record_sink *sink, const struct record *record)
{
    sink->put(sink, record);
}

/* Delivers the record with this type and count, for a run of records that share their key. */
static inline void sink_put_count(const struct record_sink *sink, struct record *record,
                                  enum record_type type, uint64_t count)
{
    record->type = type;
    record->count = count;
    sink_put(sink, record);
}

#endif
