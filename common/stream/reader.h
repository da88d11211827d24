/* Reads the records of one or more streams. Context definitions are resolved here and never
 * returned; a record that comes before its context's definition is returned at the end instead.
 * Errors fail the program.
 *
 *     reader_open(&reader, &keys, cli.operands, cli.operand_count, cli.fragment);
 *     for (const struct record *record; (record = reader_next(&reader));)
 *         use(record);
 *     reader_close(&reader);
 */
#ifndef COMMON_STREAM_READER_H
#define COMMON_STREAM_READER_H

#include "common/base/table.h"
#include "common/stream/framing.h"
#include "common/stream/parser.h"

struct deferred_line {
    struct text text;
    const char *file;
    uint64_t line;
    size_t source;
};

struct reader {
    size_t source; /* The position, among the inputs, of the last record's. */

    bool can_resume; /* After a failure under `attempt`: only one line was at fault. */
    /* Optional. It sees each input as it is opened, and may replace it. It returns true if it has
     * read the input itself. */
    bool (*read_other_format)(const struct reader *reader, struct input *input);
    const void *state; /* For that function. */

    char *const *paths; /* Borrowed. */
    size_t input_count, next_input;
    struct input *copies; /* Owned; of the inputs that could not be opened a second time. */
    bool fragment, reading;
    struct framing framing;
    uint64_t looked_ahead; /* Up to this offset in the input. */
    struct parser parser;
    struct table definitions;
    uint64_t last_id; /* That was resolved, to last_context. */
    const struct context *last_context;
    ARRAY(struct context_definition *) chain;
    ARRAY(struct deferred_line) deferred;
    size_t next_deferred;
    struct arena deferred_text;
};

/* With no paths it reads standard input. `keys` must outlive the reader. */
void reader_open(struct reader *reader, struct keys *keys, char *const *paths, size_t path_count,
                 bool fragment);
/* To read paths twice: allow it before the first record, and rewind after the last. Pipes are
 * copied to temporary files. */
void reader_allow_rewind(struct reader *reader);
void reader_rewind(struct reader *reader);

/* NULL at the end. The record's lists are valid until the next call. */
const struct record *reader_next(struct reader *reader);

/* Fails with "file:line: cause", at the last record. */
_Noreturn void reader_fail(const struct reader *reader, const char *format, ...) PRINTF_LIKE(2);

void reader_close(struct reader *reader);

#endif
