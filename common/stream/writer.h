/* Writes a stream: its opening line, records with the context definitions that they need, and its
 * end line. All records must take their keys from one `struct keys`. Errors fail the program. */
#ifndef COMMON_STREAM_WRITER_H
#define COMMON_STREAM_WRITER_H

#include "common/base/output.h"
#include "common/stream/record.h"

struct writer {
    struct output output;
    ARRAY(bool) defined; /* By context id. */
    context_path pending;
    struct written_function {
        const struct context *context;
        const struct name *function;
        uint64_t checksum;
        struct buffer text;
    } last_function; /* Spelled once for a run of records. */
};

/* NULL and "-" stand for standard output. */
void writer_open(struct writer *writer, const char *path);
/* The same for an output that is open, which the writer then owns. */
void writer_start(struct writer *writer, struct output output);
void writer_put(struct writer *writer, const struct record *record);
/* A sample whose first fields print_sample has spelled. */
void writer_put_printed_sample(struct writer *writer, struct text fields, uint64_t count);
/* Only this makes the stream whole, and puts a file in place. */
void writer_close(struct writer *writer);

/* Writes `skipped BINARY UNIT REASON COUNT`, unless the count is 0. emit prints these as one
 * summary, in which "COUNT UNIT REASON" should read well: 12 ranges "that run backwards".
 * The reasons for skipping addresses are in common/addresses/skip_reasons.h. */
void writer_put_skipped(struct writer *writer, struct keys *keys, const struct label *binary,
                        const char *unit, const char *reason, uint64_t count);

#endif
