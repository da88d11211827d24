/* Buffered reading of a file or a pipe, as bytes or as numbered lines. Errors fail the program. */
#ifndef COMMON_BASE_INPUT_H
#define COMMON_BASE_INPUT_H

#include "common/base/buffer.h"

enum { INPUT_MAX_LINE = 64 * 1024 * 1024 };

struct input {
    const char *name; /* Borrowed: the path, or "stdin". */
    int fd;
    struct buffer buffer;
    size_t start;    /* Of the unread bytes in the buffer. */
    uint64_t offset; /* Of those bytes in the file. */
    bool exhausted;
    char line_end;
    uint64_t line;        /* The number of the last line returned. */
    bool line_unfinished; /* That line had no line end. */
};

/* NULL and "-" stand for standard input. */
void input_open(struct input *input, const char *path);
void input_close(struct input *input);

/* The unread bytes at hand: at least `wanted` unless the input ends first. Like every text
 * returned here, they are valid until the next call that reads. */
struct text input_peek(struct input *input, size_t wanted);

/* Passes bytes that input_peek has shown. */
static inline void input_skip(struct input *input, size_t size)
{
    input->start += size;
    input->offset += size;
}

/* Everything up to the end, left unread. */
struct text input_peek_all(struct input *input);

/* The next line, without its LF, CRLF or CR, or a byte-order mark; false at the end. A NUL byte or
 * a line over INPUT_MAX_LINE is an error. */
bool input_line(struct input *input, struct text *line);

/* The first line that is neither blank nor a # comment, trimmed and left unread. Empty if the first
 * INPUT_MAX_LINE bytes hold none. */
struct text input_peek_first_line(struct input *input);

/* Fails with "name:line: cause". */
_Noreturn void input_fail(const struct input *input, const char *format, ...) PRINTF_LIKE(2);

/* Fails, naming the program that unpacks it, if the unread input is gzip, zstd or xz. */
void input_refuse_compressed(struct input *input);

/* Lets input_seek and pread on fd work. Call it before passing any byte: a pipe is copied whole to
 * a temporary file. */
void input_make_seekable(struct input *input);
/* Seeking to 0 also starts the line numbers again. */
void input_seek(struct input *input, uint64_t offset);

/* Whether both paths lead to one regular file. */
bool is_same_file(const char *a, const char *b);

#endif
