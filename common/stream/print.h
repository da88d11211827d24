/* Appends the stream's spelling of keys and fields to a buffer. */
#ifndef COMMON_STREAM_PRINT_H
#define COMMON_STREAM_PRINT_H

#include "common/base/buffer.h"
#include "common/stream/record.h"

void print_name(struct buffer *out, const struct name *name);
void print_label(struct buffer *out, const struct label *label);
void print_location(struct buffer *out, struct location location);

/* Unless `expand` is set, a context of several frames is spelled as its id, which the stream must
 * then define. */
void print_context(struct buffer *out, const struct context *context, bool expand);

static inline bool context_has_id(const struct context *context)
{
    return context_depth(context) > 1;
}

/* The first three fields of a record that names a function, each after a tab. */
void print_function_key(struct buffer *out, const struct context *context,
                        const struct name *function, uint64_t checksum, bool expand);

/* The first three fields of a sample. */
enum { SAMPLE_FIELDS = 3 };
void print_sample(struct buffer *out, const struct record *record);

/* Any field but those three. */
void print_field(struct buffer *out, const struct record *record, const struct field_schema *field);

/* The fields from `first` on, each after a tab, and the line end. */
void print_rest(struct buffer *out, const struct record *record, size_t first);

/* These add a whole line, with its line end. */
void print_definition(struct buffer *out, const struct context *context);
void print_record(struct buffer *out, const struct record *record);

#endif
