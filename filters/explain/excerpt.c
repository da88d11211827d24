/* The text of the source lines that a listing counts. */
#include "common/base/count.h"
#include "common/base/input.h"
#include "filters/explain/listing.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_SIZE = 256 * 1024 * 1024 };

static char *mapped_path(const struct label *recorded, const cli_strings *path_map)
{
    ARRAY_EACH(mapping, path_map) {
        size_t size = strcspn(*mapping, "=");

        if (strncmp(recorded->text, *mapping, size) == 0)
            return xasprintf("%s%s", *mapping + size + 1, recorded->text + size);
    }
    /* A bare "-" would be standard input. */
    return xasprintf("%s%s", recorded->text[0] == '-' ? "./" : "", recorded->text);
}

static const char *read_source(const char *path, struct buffer *content)
{
    struct stat status;
    struct input input;

    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "not a regular file";
    if (status.st_size > MAX_SOURCE_SIZE)
        return "larger than the limit of 256 MiB";
    input_open(&input, path);
    struct text text = input_peek(&input, (size_t)status.st_size);
    text_take_prefix(&text, "\xef\xbb\xbf");
    buffer_add_text(content, text);
    input_close(&input);
    return NULL;
}

/* Compilers end a line at LF, CRLF or CR. */
static struct text take_line(struct text *rest)
{
    struct text line = {rest->data, 0};

    while (line.size < rest->size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    *rest = text_after(*rest, line.size);
    text_take_prefix(rest, "\r");
    text_take_prefix(rest, "\n");
    return line;
}

struct excerpt excerpt_of(const struct counted_file *file, const struct view *view)
{
    const struct counted_line *next = file->lines, *end = next + file->line_count;
    char *path = mapped_path(file->path, &view->path_map);
    struct excerpt excerpt = {0};
    uint64_t shown_until = 0;

    excerpt.problem = read_source(path, &excerpt.content);
    free(path);
    struct text rest = buffer_text(&excerpt.content);
    for (uint64_t number = 1; rest.size && (next < end || number <= shown_until); number++) {
        struct shown_line line = {number, .text = take_line(&rest)};

        if (next < end && next->key.number == number) {
            line.counted = next++;
            shown_until = count_add(number, view->context);
        }
        if (number <= shown_until || (next < end && next->key.number - number <= view->context))
            array_push(&excerpt.lines, line);
    }
    if (next < end && !excerpt.problem)
        excerpt.problem = "shorter than when it was compiled";
    for (; next < end; next++)
        array_push(&excerpt.lines, (struct shown_line){next->key.number, text_of(""), next});
    return excerpt;
}

void excerpt_deinit(struct excerpt *excerpt)
{
    array_deinit(&excerpt->lines);
    buffer_deinit(&excerpt->content);
}
