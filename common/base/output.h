/* Buffered, checked writing. A regular file is written without a name and takes its place only in
 * output_close, so a failure or a kill leaves just the old file. Errors fail the program. */
#ifndef COMMON_BASE_OUTPUT_H
#define COMMON_BASE_OUTPUT_H

#include "common/base/buffer.h"

enum { OUTPUT_FLUSH_SIZE = 64 * 1024, OUTPUT_PIPE_SIZE = 1024 * 1024 };

struct output {
    const char *name; /* Borrowed: the path, or "standard output". */
    int fd;
    char *destination;    /* Owned; NULL when writing directly. */
    char *temporary;      /* Owned; its name meanwhile, on a file system that insists on one. */
    struct buffer buffer; /* Add to it freely, and call output_drain now and then. */
};

/* NULL and "-" stand for standard output. */
void output_open(struct output *output, const char *path);
void output_close(struct output *output);
/* Closes without writing what is buffered or replacing the file. */
void output_abandon(struct output *output);

void output_flush(struct output *output);

static inline void output_drain(struct output *output)
{
    if (output->buffer.size >= OUTPUT_FLUSH_SIZE)
        output_flush(output);
}

void output_write(struct output *output, const void *data, size_t size);
void output_printf(struct output *output, const char *format, ...) PRINTF_LIKE(2);

/* Whether output_open would write both to one place, which need not exist yet. */
bool is_same_output(const char *a, const char *b);

/* `name` is for the message. */
void write_all(int fd, struct text bytes, const char *name);

/* A path in TMPDIR, for mkstemp or mkdtemp. The caller frees it. */
NEVER_NULL char *scratch_template(void);

/* A file in TMPDIR that has no name, and so vanishes when the caller closes it. */
int open_scratch_file(void);

#endif
