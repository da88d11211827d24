#include "filters/explain/source_text.h"

#include "common/base/count.h"
#include "common/base/input.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_SIZE = 256 * 1024 * 1024, MAX_MARKED_LINE = 10 * 1000 * 1000 };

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

/* Returns NULL, or why it cannot. */
static const char *read_file(const char *path, struct buffer *content)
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

/* Reads `#line NUMBER "NAME"` or `# NUMBER "NAME"`. Without a name, *name stays. */
static bool read_line_mark(struct text line, uint64_t *number, struct text *name)
{
    struct text word, rest;

    line = text_trim(line);
    if (!text_take_prefix(&line, "#") || !text_take_word(&line, &word) ||
        (text_is(word, "line") && !text_take_word(&line, &word)) || !text_to_decimal(word, number))
        return false;
    if (text_split(line, '"', &word, &rest))
        text_split(rest, '"', name, &rest);
    return true;
}

/* Compilers put their directory before a relative name. */
static bool mark_names(struct text name, const struct label *path)
{
    if (!name.size || name.size > path->size)
        return false;
    size_t start = path->size - name.size;
    return text_equal(name, text_after(label_text(path), start)) &&
           (start == 0 || path->text[start - 1] == '/');
}

/* Rebuilds a file from the lines that another, such as an amalgamation, marks as its. */
static void gather_marked_lines(struct text rest, const struct label *path, struct buffer *content)
{
    struct text name = {0};

    for (uint64_t number = 1, gathered = 0; rest.size;) {
        struct text line = take_line(&rest);

        if (read_line_mark(line, &number, &name))
            continue;
        if (number > gathered && number <= MAX_MARKED_LINE && mark_names(name, path)) {
            while (++gathered < number)
                buffer_add_char(content, '\n');
            buffer_add_text(content, line);
            buffer_add_char(content, '\n');
        }
        number = count_add(number, 1);
    }
}

static const char *read_source(const struct label *recorded, const struct view *view,
                               struct buffer *content)
{
    char *path = mapped_path(recorded, &view->path_map);
    const char *problem = read_file(path, content);

    free(path);
    return problem;
}

static void find_text(struct excerpt *excerpt, const struct counted_file *file,
                      const struct view *view)
{
    const char *problem = read_source(file->path, view, &excerpt->content);
    struct buffer unit = {0};

    if (!problem)
        return;
    excerpt->note = xasprintf("%s; see --path-map", problem);
    if (file->unit && !read_source(file->unit, view, &unit))
        gather_marked_lines(buffer_text(&unit), file->path, &excerpt->content);
    if (excerpt->content.size) {
        free(excerpt->note);
        excerpt->note = xasprintf("read from %s, by its #line marks", file->unit->text);
    }
    buffer_deinit(&unit);
}

/* Gives the line those of the counts, from *next on, that are its own. */
static void take_counts(struct excerpt_line *line, const struct counted_line **next,
                        const struct counted_line *end)
{
    line->counted.items = *next;
    for (; *next < end && (*next)->key.position.line == line->number; (*next)++)
        line->counted.count++;
}

struct excerpt excerpt_of(const struct counted_file *file, const struct view *view)
{
    const struct counted_line *next = file->lines, *end = next + file->line_count;
    struct excerpt excerpt = {0};
    uint64_t shown_until = 0;

    find_text(&excerpt, file, view);
    struct text rest = buffer_text(&excerpt.content);
    for (uint64_t number = 1; rest.size && (next < end || number <= shown_until); number++) {
        struct excerpt_line line = {number, .text = take_line(&rest)};

        take_counts(&line, &next, end);
        if (line.counted.count)
            shown_until = count_add(number, view->context);
        if (number <= shown_until ||
            (next < end && next->key.position.line - number <= view->context))
            array_push(&excerpt.lines, line);
    }
    /* Only a binary, which also gives the unit, can tell the lines of other files. */
    if (next < end && !excerpt.note)
        excerpt.note = xstrdup(file->unit ? "shorter than when it was compiled; see --path-map"
                                          : "counts lie past its end: it has changed, or they are "
                                            "of another file, which -b would find");
    while (next < end) {
        array_push(&excerpt.lines,
                   (struct excerpt_line){next->key.position.line, .text = text_of("")});
        take_counts(&array_last(&excerpt.lines), &next, end);
    }
    return excerpt;
}

void excerpt_deinit(struct excerpt *excerpt)
{
    array_deinit(&excerpt->lines);
    buffer_deinit(&excerpt->content);
    free(excerpt->note);
}
