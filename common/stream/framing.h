/* The record lines of one file of stream text. Comments, blank lines, openings and ends are passed
 * over, after checking that they show a whole stream of a known version. */
#ifndef COMMON_STREAM_FRAMING_H
#define COMMON_STREAM_FRAMING_H

#include "common/base/input.h"

struct framing {
    struct input input;
    bool fragment; /* Accept a stream that was cut. */
    uint64_t openings, ends;
    bool has_content;
};

/* False at the end. The line is valid until the next call. */
bool framing_next(struct framing *framing, struct text *line);

/* Whether the unread text starts like a stream rather than like a compiler's profile. */
bool input_is_stream(struct input *input);

#endif
