#include "filters/softlbr/keep_binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

void make_directory(const char *path)
{
    char *copy = xstrdup(path);
    struct stat status;

    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, ACCESSPERMS);
        *slash = '/';
    }
    free(copy);
    if (mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST)
        fail_errno("%s: cannot make the directory", path);
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        fail("%s is not a directory", path);
}

static bool has_build_id(int fd, const struct build_id_note *note)
{
    uint8_t bytes[BUILD_ID_MAX_SIZE];

    return pread(fd, bytes, note->id.size, (off_t)note->offset) == note->id.size &&
           memcmp(bytes, note->id.bytes, note->id.size) == 0;
}

/* The process chooses what lies at its paths, and opening a device or a pipe has effects. */
static int open_regular(const char *path, struct stat *status)
{
    int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;

    if (handle < 0)
        return -1;
    if (fstat(handle, status) == 0 && S_ISREG(status->st_mode)) {
        char *again = xasprintf("/proc/self/fd/%d", handle);

        fd = open(again, O_RDONLY | O_CLOEXEC);
        free(again);
    }
    close(handle);
    return fd;
}

/* The first way needs CAP_CHECKPOINT_RESTORE, and the last serves if the process has ended. */
static int open_mapped_file(pid_t tid, const struct code_mapping *code, struct stat *status)
{
    const struct process_mapping *mapping = code->mapping;
    int size = (int)mapping->path.size, fd = -1;
    char *paths[] = {
        xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start, mapping->end),
        xasprintf("/proc/%d/exe", tid),
        xasprintf("/proc/%d/root%.*s", tid, size, mapping->path.data),
        xstrndup(mapping->path.data, mapping->path.size),
    };

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (fd < 0 && (fd = open_regular(paths[i], status)) >= 0 &&
            !has_build_id(fd, &code->build_id)) {
            close(fd);
            fd = -1;
        }
        free(paths[i]);
    }
    return fd;
}

static void copy_file(int source, const struct stat *status, char *path)
{
    char *slash = strrchr(path, '/');
    /* Nobody may read the copy who could not read the file, and nobody may run it. */
    mode_t mode = S_IRUSR | S_IWUSR | (status->st_mode & S_IROTH ? S_IRGRP | S_IROTH : 0);
    struct output output;
    ssize_t size = 1;

    *slash = '\0';
    make_directory(path);
    *slash = '/';
    output_open(&output, path);
    for (off_t done = 0; done < status->st_size && size > 0;)
        size = sendfile(output.fd, source, &done, (size_t)(status->st_size - done));
    if (size < 0 || fchmod(output.fd, mode) != 0)
        fail_errno("%s: cannot write", path);
    /* If it has shrunk, it is being overwritten. */
    if (size)
        output_close(&output);
    else
        output_abandon(&output);
}

static char *kept_path(const char *directory, struct raw_build_id id)
{
    struct buffer path = {0};

    buffer_printf(&path, "%s" KEPT_BINARIES "/%02x/", directory, id.bytes[0]);
    buffer_add_hex_bytes(&path, id.bytes + 1, id.size - 1U);
    buffer_add_char(&path, '\0');
    return path.data;
}

/* Returns why not, or NULL. */
static const char *try_to_keep(char *path, pid_t tid, const struct code_mapping *code,
                               uint64_t max_size)
{
    struct stat status;
    int source = open_mapped_file(tid, code, &status);

    if (source < 0)
        return "its file is gone, or cannot be read";
    bool fits = (uint64_t)status.st_size <= max_size;
    if (fits)
        copy_file(source, &status, path);
    close(source);
    return fits ? NULL : "it takes more than half of --max-size";
}

bool keep_binary(const char *directory, pid_t tid, const struct code_mapping *code,
                 uint64_t max_size)
{
    if (code->build_id.id.size < 2 || !code->mapping->inode)
        return false;
    char *path = kept_path(directory, code->build_id.id);
    bool is_new = utimensat(AT_FDCWD, path, NULL, 0) != 0 && access(path, F_OK) != 0;
    const char *failure = is_new ? try_to_keep(path, tid, code, max_size) : NULL;

    /* Once is enough for each process. */
    if (failure && !code->kept_for)
        remark("cannot keep %.*s: %s", TEXT_SHOWN(code->mapping->path), failure);
    free(path);
    return is_new && !failure;
}
