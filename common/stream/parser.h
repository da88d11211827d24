/* Turns one line into a record. It knows nothing of other lines, so a context that is spelled as an
 * id is left for the caller to look up. Errors fail the program, at `file` and `line`. */
#ifndef COMMON_STREAM_PARSER_H
#define COMMON_STREAM_PARSER_H

#include "common/base/buffer.h"
#include "common/stream/record.h"

struct parser {
    struct keys *keys; /* Borrowed. */
    const char *file;  /* Borrowed. */
    uint64_t line;

    /* Results, valid until the next line. */
    struct record record;
    bool context_is_id; /* Then record.context is NULL. */
    uint64_t context_id;

    /* Room for the record's lists. */
    ARRAY(uint64_t) numbers;
    ARRAY(const struct label *) binaries;
    ARRAY(struct code_address) addresses;
    ARRAY(struct branch_entry) entries;
    struct buffer unescaped;

    /* Neighbouring lines mostly share their keys. */
    const struct name *last_name;
    const struct label *last_binary;
    const struct context *last_context;
    struct buffer last_context_text;
    struct parsed_function {
        struct buffer text; /* With the tabs around it. Empty if the last line had none. */
        const struct context *context;
    } last_function;
};

void parser_parse(struct parser *parser, struct text line);
_Noreturn void parser_fail(const struct parser *parser, const char *format, ...) PRINTF_LIKE(2);
void parser_deinit(struct parser *parser);

/* Reads one field into parser->record. False if the text is not of the field's kind. */
bool parser_parse_field(struct parser *parser, const struct field_schema *field, struct text text);

#endif
