#include "common/base/output.h"

#include "common/base/unfinished.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static _Noreturn void fail_to_write(const char *name)
{
    bool no_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;

    fail("%s: cannot write: %s%s", name, strerror(errno),
         no_room ? "; free some space, or write elsewhere" : "");
}

void write_all(int fd, struct text bytes, const char *name)
{
    while (bytes.size) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data, bytes.size));

        if (written < 0)
            fail_to_write(name);
        bytes = text_after(bytes, (size_t)written);
    }
}

char *scratch_template(void)
{
    const char *directory = getenv("TMPDIR");

    return xasprintf("%s/profpipe.XXXXXX", directory && *directory ? directory : P_tmpdir);
}

int open_scratch_file(void)
{
    char *path = scratch_template();
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0 || unlink(path) != 0)
        fail_errno("cannot make the temporary file %s (set TMPDIR)", path);
    free(path);
    return fd;
}

/* With its slash; 0 for a bare name. */
static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (int)(slash + 1 - path) : 0;
}

/* Unlike realpath, this reaches a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = xstrdup(path), target[PATH_MAX];

    for (int links = 0; links < MAX_LINKS; links++) {
        ssize_t size = readlink(current, target, sizeof target);

        if (size <= 0)
            return current;
        char *next = xasprintf("%.*s%.*s", target[0] == '/' ? 0 : directory_length(current),
                               current, (int)size, target);
        free(current);
        current = next;
    }
    errno = ELOOP;
    fail_to_write(path);
}

static bool is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

/* The path without links and dots; as it is, if its directory is missing. The caller frees it. */
static char *real_destination(const char *path)
{
    char *file = follow_links(path), real[PATH_MAX];
    int length = directory_length(file);
    char *directory = xasprintf("%.*s.", length, file);
    char *result = xasprintf("%s/%s", realpath(directory, real) ? real : directory, file + length);

    free(directory);
    free(file);
    return result;
}

bool is_same_output(const char *a, const char *b)
{
    if (is_standard_output(a) || is_standard_output(b))
        return is_standard_output(a) && is_standard_output(b);
    char *first = real_destination(a), *second = real_destination(b);
    bool same = strcmp(first, second) == 0 && strcmp(first, "/dev/null") != 0;

    free(first);
    free(second);
    return same;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return DEFFILEMODE & ~mask;
}

#define OWN_DESCRIPTORS "/proc/self/fd"

/* Such a file can only be given a name through /proc. */
static int open_unnamed(const char *destination)
{
    char *directory = xasprintf("%.*s.", directory_length(destination), destination);
    int fd = access(OWN_DESCRIPTORS, X_OK) == 0
                 ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR)
                 : -1;

    free(directory);
    return fd;
}

static int open_temporary(struct output *output)
{
    output->temporary = xasprintf("%.*s.profpipe.XXXXXX", directory_length(output->destination),
                                  output->destination);
    int fd = mkostemp(output->temporary, O_CLOEXEC);
    if (fd < 0)
        fail_to_write(output->name);
    unfinished_add(output->temporary);
    return fd;
}

static void open_replacement(struct output *output, const char *path, mode_t mode)
{
    output->destination = follow_links(path);
    output->fd = open_unnamed(output->destination);
    if (output->fd < 0)
        output->fd = open_temporary(output);
    if (fchmod(output->fd, mode) != 0)
        fail_to_write(path);
}

/* A link cannot replace a file, so there it takes a temporary name for a moment. */
static void give_name(struct output *output)
{
    char self[sizeof OWN_DESCRIPTORS + 16];

    snprintf(self, sizeof self, OWN_DESCRIPTORS "/%d", output->fd);
    if (linkat(AT_FDCWD, self, AT_FDCWD, output->destination, AT_SYMLINK_FOLLOW) == 0)
        return;
    if (errno != EEXIST || close(open_temporary(output)) != 0 || unlink(output->temporary) != 0 ||
        linkat(AT_FDCWD, self, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) != 0)
        fail_to_write(output->name);
}

/* /dev/stdout must stay the file that the shell opened, even where that is a regular one. */
static bool names_descriptor(const char *path)
{
    struct text text = text_of(path);

    return text_take_prefix(&text, "/dev/std") || text_take_prefix(&text, "/dev/fd/") ||
           text_take_prefix(&text, "/proc/self/fd/");
}

static void do_nothing(int number)
{
    (void)number;
}

void output_open(struct output *output, const char *path)
{
    bool standard = is_standard_output(path);
    struct stat old;

    /* Passing the file size limit is then a write error. Unlike SIG_IGN, this ends at exec. */
    signal(SIGXFSZ, do_nothing);
    *output = (struct output){.name = standard ? "standard output" : path};
    if (standard)
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (stat(path, &old) != 0)
        open_replacement(output, path, new_file_mode());
    else if (S_ISREG(old.st_mode) && !names_descriptor(path))
        open_replacement(output, path, old.st_mode & ACCESSPERMS);
    else
        output->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (output->fd < 0)
        fail_to_write(output->name);
    /* With a larger pipe, stages run side by side rather than in turns. Other files refuse. */
    fcntl(output->fd, F_SETPIPE_SZ, OUTPUT_PIPE_SIZE);
}

void output_flush(struct output *output)
{
    write_all(output->fd, buffer_text(&output->buffer), output->name);
    output->buffer.size = 0;
}

void output_write(struct output *output, const void *data, size_t size)
{
    if (size < OUTPUT_FLUSH_SIZE) {
        buffer_add(&output->buffer, data, size);
        output_drain(output);
        return;
    }
    output_flush(output);
    write_all(output->fd, (struct text){data, size}, output->name);
}

void output_printf(struct output *output, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(&output->buffer, format, arguments);
    va_end(arguments);
    output_drain(output);
}

static void release(struct output *output)
{
    if (output->temporary)
        unfinished_forget(output->temporary);
    free(output->temporary);
    free(output->destination);
    buffer_deinit(&output->buffer);
    *output = (struct output){.fd = -1};
}

void output_close(struct output *output)
{
    output_flush(output);
    if (output->destination && !output->temporary)
        give_name(output);
    if (close(output->fd) != 0)
        fail_to_write(output->name);
    if (output->temporary && rename(output->temporary, output->destination) != 0)
        fail_to_write(output->name);
    release(output);
}

void output_abandon(struct output *output)
{
    close(output->fd);
    if (output->temporary)
        unlink(output->temporary);
    release(output);
}
