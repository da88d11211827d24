#include "filters/softlbr/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { READ_SIZE = 16384, SURELY_WHOLE = 4000 };

static int open_formatted(const char *path_format, va_list arguments)
{
    char path[128] = "/proc/";
    size_t used = strlen(path);

    vsnprintf(path + used, sizeof path - used, path_format, arguments);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int procfs_open(const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    int fd = open_formatted(path_format, arguments);
    va_end(arguments);
    return fd;
}

static bool read_to_end(struct buffer *contents, int fd)
{
    contents->size = 0;
    for (;;) {
        char *room = buffer_room(contents, READ_SIZE);
        ssize_t size = pread(fd, room, READ_SIZE, (off_t)contents->size);

        if (size <= 0)
            return size == 0;
        contents->size += (size_t)size;
    }
}

bool procfs_read(struct buffer *contents, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    int fd = open_formatted(path_format, arguments);
    va_end(arguments);
    contents->size = 0;
    if (fd < 0)
        return false;
    bool complete = read_to_end(contents, fd);
    close(fd);
    return complete;
}

bool procfs_reread(struct buffer *contents, int *fd, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    if (*fd < 0)
        *fd = open_formatted(path_format, arguments);
    va_end(arguments);
    contents->size = 0;
    ssize_t size = pread(*fd, buffer_room(contents, READ_SIZE), READ_SIZE, 0);
    /* The kernel hands a list over a page at a time. */
    if (size > SURELY_WHOLE)
        return read_to_end(contents, *fd);
    contents->size = (size_t)MAX(size, 0);
    return size > 0;
}

void procfs_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void procfs_each_number(void (*visit)(int number, void *argument), void *argument,
                        const char *path_format, ...)
{
    va_list arguments;
    uint64_t number;

    va_start(arguments, path_format);
    int fd = open_formatted(path_format, arguments);
    va_end(arguments);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (!directory)
        return;
    /* A list of our own descriptors has the directory's in it. */
    bool is_own = strcmp(path_format, "self/fd") == 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_to_decimal(text_of(entry->d_name), &number) && !(is_own && (int)number == fd))
            visit((int)number, argument);
    closedir(directory);
}

struct text procfs_field(const struct buffer *status, const char *name)
{
    struct text rest = buffer_text(status), line;

    while (text_split(rest, '\n', &line, &rest))
        if (line.data[0] == name[0] && text_take_prefix(&line, name) &&
            text_take_prefix(&line, ":"))
            return text_trim(line);
    return text_of("");
}

uint64_t procfs_decimal_field(const struct buffer *status, const char *name)
{
    struct text value = procfs_field(status, name);
    uint64_t number;

    return procfs_take_number(&value, &number) ? number : 0;
}

uint64_t procfs_hex_field(const struct buffer *status, const char *name)
{
    uint64_t number;

    return text_to_hex(procfs_field(status, name), &number) ? number : 0;
}

bool procfs_take_number(struct text *text, uint64_t *number)
{
    struct text word;

    if (!text_take_word(text, &word))
        return false;
    text_take_suffix(&word, "\n");
    return text_to_decimal(word, number);
}

long procfs_setting(const char *path)
{
    struct buffer contents = {0};

    procfs_read(&contents, "sys/%s", path);
    buffer_add_char(&contents, '\0');
    long value = strtol(contents.data, NULL, 10);
    buffer_deinit(&contents);
    return value;
}
