#include "filters/softlbr/rotation.h"

#include "filters/softlbr/clock.h"
#include "filters/softlbr/keep_binaries.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS_2 "[0-9][0-9]"
#define DIGITS_6 DIGITS_2 DIGITS_2 DIGITS_2
#define RECORDINGS "/" DIGITS_2 DIGITS_6 "T" DIGITS_6 "." DIGITS_2 "[0-9]Z.data"
#define BINARIES KEPT_BINARIES "/[0-9a-f][0-9a-f]/*[0-9a-f]"

struct rotated_file {
    char *path;
    uint64_t size;
    int64_t used; /* When it was last written or marked. */
    bool is_binary;
};

typedef ARRAY(struct rotated_file) rotated_files;

char *rotation_next_path(const char *directory)
{
    for (int64_t time = read_clock(CLOCK_REALTIME);; time += MILLISECOND) {
        char seconds[32];
        struct tm parts;

        strftime(seconds, sizeof seconds, "%Y%m%dT%H%M%S",
                 gmtime_r(&(time_t){time / SECOND}, &parts));
        char *path =
            xasprintf("%s/%s.%03dZ.data", directory, seconds, (int)(time % SECOND / MILLISECOND));
        if (access(path, F_OK) != 0)
            return path;
        free(path);
    }
}

static bool is_hexadecimal(const char *name)
{
    return !name[strspn(name, "0123456789abcdef")];
}

static void list_files(rotated_files *files, const char *directory, bool binaries)
{
    struct buffer pattern = {0};
    struct stat status;
    glob_t found = {0};

    for (const char *c = directory; *c; c++)
        buffer_printf(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    buffer_printf(&pattern, "%s%c", binaries ? BINARIES : RECORDINGS, '\0');
    glob(pattern.data, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];

        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            (!binaries || is_hexadecimal(strrchr(path, '/') + 1)))
            array_push(files, (struct rotated_file){xstrdup(path), (uint64_t)status.st_size,
                                                    status.st_mtim.tv_sec * SECOND +
                                                        status.st_mtim.tv_nsec,
                                                    binaries});
    }
    globfree(&found);
    buffer_deinit(&pattern);
}

static int least_recent_first(const void *left, const void *right)
{
    const struct rotated_file *a = left, *b = right;

    if (a->used != b->used)
        return COMPARE(a->used, b->used);
    return a->is_binary != b->is_binary ? a->is_binary - b->is_binary : strcmp(a->path, b->path);
}

/* A binary is marked while a recording that samples it is open. So it may go once the first
 * recording that ended after its mark has gone. */
static void date_binaries(rotated_files *files)
{
    int64_t next_end = INT64_MAX;

    for (size_t i = files->count; i-- > 0;) {
        if (!files->items[i].is_binary)
            next_end = files->items[i].used;
        else if (next_end != INT64_MAX)
            files->items[i].used = next_end;
    }
}

void rotation_trim(const char *directory, uint64_t max_size)
{
    rotated_files files = {0};
    uint64_t total = 0;
    int64_t last_removed = INT64_MIN;

    list_files(&files, directory, false);
    list_files(&files, directory, true);
    array_sort(&files, least_recent_first);
    date_binaries(&files);
    array_sort(&files, least_recent_first);
    ARRAY_EACH(file, &files)
        total += file->size;
    ARRAY_EACH(file, &files) {
        /* A binary goes with the last recording that needs it. */
        if (total > max_size || (file->is_binary && file->used == last_removed)) {
            if (unlink(file->path) != 0 && errno != ENOENT)
                fail_errno("cannot remove %s, to stay within --max-size", file->path);
            last_removed = file->used;
        }
        total -= file->size;
        free(file->path);
    }
    array_deinit(&files);
}
