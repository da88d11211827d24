#include "common/base/input.h"

#include "common/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The fuzzers make it small, so that short inputs cross refills of the buffer. */
#ifndef INPUT_READ_SIZE
#define INPUT_READ_SIZE (256 * 1024)
#endif
enum { READ_SIZE = INPUT_READ_SIZE };

void input_open(struct input *input, const char *path)
{
    bool standard = !path || strcmp(path, "-") == 0;

    *input = (struct input){.name = standard ? "stdin" : path};
    input->fd =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (input->fd < 0)
        fail_errno("%s", input->name);
}

void input_close(struct input *input)
{
    close(input->fd);
    buffer_deinit(&input->buffer);
    input->fd = -1;
}

static void read_more(struct input *input)
{
    struct buffer *buffer = &input->buffer;

    if (input->start) {
        buffer->size -= input->start;
        memmove(buffer->data, buffer->data + input->start, buffer->size);
        input->start = 0;
    }
    ssize_t size = TEMP_FAILURE_RETRY(read(input->fd, buffer_room(buffer, READ_SIZE), READ_SIZE));
    if (size < 0)
        fail_errno("%s", input->name);
    buffer->size += (size_t)size;
    input->exhausted = size == 0;
}

struct text input_peek(struct input *input, size_t wanted)
{
    while (input->buffer.size - input->start < wanted && !input->exhausted)
        read_more(input);
    return text_after(buffer_text(&input->buffer), input->start);
}

struct text input_peek_all(struct input *input)
{
    return input_peek(input, SIZE_MAX);
}

void input_fail(const struct input *input, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfail_at(input->name, input->line, format, arguments);
}

static void start_lines(struct input *input)
{
    struct text head = input_peek(input, READ_SIZE / 4);

    if (text_take_prefix(&head, "\xff\xfe") || text_take_prefix(&head, "\xfe\xff"))
        fail("%s: this is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8", input->name);
    bool only_returns = memchr(head.data, '\r', head.size) && !memchr(head.data, '\n', head.size);
    input->line_end = only_returns ? '\r' : '\n';
}

/* The line with its line end, if it has one. */
static struct text peek_line(struct input *input)
{
    for (size_t searched = 0;;) {
        struct text rest = input_peek(input, searched + 1);
        const char *end = memchr(rest.data + searched, input->line_end, rest.size - searched);

        if (end)
            return (struct text){rest.data, (size_t)(end + 1 - rest.data)};
        if (rest.size == searched || rest.size > INPUT_MAX_LINE)
            return rest;
        searched = rest.size;
    }
}

bool input_line(struct input *input, struct text *line)
{
    if (!input->line_end)
        start_lines(input);
    *line = peek_line(input);
    if (!line->size)
        return false;
    input->line++;
    if (memchr(line->data, '\0', line->size))
        input_fail(input, "a NUL byte: this is binary data where text was expected");
    if (line->size > INPUT_MAX_LINE)
        input_fail(input, "the line is longer than the limit of %d MiB", INPUT_MAX_LINE >> 20);
    input_skip(input, line->size);
    input->line_unfinished = line->data[line->size - 1] != input->line_end;
    line->size -= !input->line_unfinished;
    while (line->size && line->data[line->size - 1] == '\r')
        line->size--;
    /* On any line, since files that start with one get joined. */
    if (line->size && line->data[0] == '\xef')
        text_take_prefix(line, "\xef\xbb\xbf");
    return true;
}

struct text input_peek_first_line(struct input *input)
{
    for (size_t start = 0, end = 0; end < INPUT_MAX_LINE; end++) {
        struct text rest = input_peek(input, end + 1);
        bool last = end == rest.size || rest.data[end] == '\0';

        if (!last && rest.data[end] != '\n' && rest.data[end] != '\r')
            continue;
        struct text line = {rest.data + start, end - start};
        text_take_prefix(&line, "\xef\xbb\xbf");
        line = text_trim(line);
        if (line.size && line.data[0] != '#')
            return line;
        if (last)
            break;
        start = end + 1;
    }
    return text_of("");
}

void input_seek(struct input *input, uint64_t offset)
{
    if (offset > INT64_MAX || lseek(input->fd, (off_t)offset, SEEK_SET) < 0)
        fail("%s: cannot seek to offset %ju", input->name, (uintmax_t)offset);
    input->buffer.size = input->start = 0;
    input->offset = offset;
    input->exhausted = false;
    if (offset == 0)
        input->line = 0;
}

void input_make_seekable(struct input *input)
{
    if (lseek(input->fd, 0, SEEK_CUR) == (off_t)(input->buffer.size - input->start))
        return;
    int copy = open_scratch_file();
    for (struct text rest; (rest = input_peek(input, 1)).size; input_skip(input, rest.size))
        write_all(copy, rest, "a temporary file (TMPDIR)");
    close(input->fd);
    input->fd = copy;
    input_seek(input, 0);
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

void input_refuse_compressed(struct input *input)
{
    static const struct {
        const char *magic, *program;
    } kinds[] = {{"\x1f\x8b", "zcat"}, {"\x28\xb5\x2f\xfd", "zstdcat"}, {"\3757zXZ", "xzcat"}};
    struct text head = input_peek(input, 8);

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_take_prefix(&head, kinds[i].magic))
            fail("%s: this is compressed; pipe it through %s", input->name, kinds[i].program);
}
