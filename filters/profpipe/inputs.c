#include "filters/profpipe/inputs.h"

#include "common/base/input.h"
#include "common/format/load.h"
#include "common/stream/framing.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_PEEK_SIZE = 4096 };

const char *decompressor_of(enum input_kind kind)
{
    if (kind == INPUT_ZSTD_STREAM)
        return "zstd";
    return kind == INPUT_GZIP_STREAM ? "gzip" : NULL;
}

static enum input_kind kind_of_input(struct input *input)
{
    struct text head = input_peek(input, 8);

    if (text_take_prefix(&head, "PERFILE2") || text_take_prefix(&head, "2ELIFREP"))
        return INPUT_RECORDING;
    if (text_take_prefix(&head, "\x28\xb5\x2f\xfd"))
        return INPUT_ZSTD_STREAM;
    if (text_take_prefix(&head, "\x1f\x8b"))
        return INPUT_GZIP_STREAM;
    if (input_is_compiler_profile(input))
        return INPUT_COMPILER_PROFILE;
    /* perf2ranges says best what is wrong with anything else. */
    return input_is_stream(input) ? INPUT_STREAM : INPUT_RECORDING;
}

static enum input_kind kind_of_file(const char *path)
{
    struct input input;

    input_open(&input, path);
    enum input_kind kind = kind_of_input(&input);
    input_close(&input);
    return kind;
}

/* Goes by a copy of the first bytes, which stay in the pipe. A named pipe is not opened, as its
 * writer would not outlive that. */
static bool pipe_starts_like_recording(const char *path)
{
    int ends[2];
    bool named = strncmp(path, "/dev/", 5) != 0 && strncmp(path, "/proc/", 6) != 0;
    int source = named ? -1 : open(path, O_RDONLY | O_CLOEXEC);

    if (source < 0)
        return true;
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail_errno("pipe");
    bool copied = tee(source, ends[1], PIPE_PEEK_SIZE, 0) > 0;
    char *copy = xasprintf("/dev/fd/%d", ends[0]);

    close(source);
    close(ends[1]);
    bool recording = !copied || kind_of_file(copy) == INPUT_RECORDING;
    close(ends[0]);
    free(copy);
    return recording;
}

/* The copy has no name, and lasts as long as this program and its stages. */
static char *copy_of_pipe(const char *path)
{
    struct input input;

    input_open(&input, path);
    input_make_seekable(&input);
    int copy = fcntl(input.fd, F_DUPFD, STDERR_FILENO + 1);
    if (copy < 0)
        fail_errno("%s", path);
    input_close(&input);
    return xasprintf("/dev/fd/%d", copy);
}

static void add_pipe(struct input_files *inputs, const char *path, enum pipe_policy policy)
{
    struct stat status;
    const char *device = strcmp(path, "-") == 0 ? "/dev/stdin" : path;
    bool is_file = stat(device, &status) == 0 && S_ISREG(status.st_mode);

    if (policy == PIPES_UNTOUCHED ||
        (policy == PIPES_COPY_IF_STREAMS && !is_file && pipe_starts_like_recording(device))) {
        array_push(&inputs->files, (struct input_file){xstrdup(path), .is_pipe = true});
        return;
    }
    char *copy = copy_of_pipe(path);
    array_push(&inputs->files, (struct input_file){copy, .kind = kind_of_file(copy)});
}

static bool holds(const char *directory, const char *name)
{
    char *path = xasprintf("%s/%s", directory, name);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

static void note_store(struct input_files *inputs, const char *path)
{
    char *copy = xstrdup(path), *directory = dirname(copy);
    bool known = false;

    ARRAY_EACH(store, &inputs->stores)
        known |= strcmp(*store, directory) == 0;
    if (!known && holds(directory, ".build-id"))
        array_push(&inputs->stores, xstrdup(directory));
    free(copy);
}

static int is_input_name(const struct dirent *entry)
{
    struct text name = text_of(entry->d_name);
    bool compressed = text_take_suffix(&name, ".zst") || text_take_suffix(&name, ".gz");

    return entry->d_name[0] != '.' && (text_take_suffix(&name, ".stream") ||
                                       (!compressed && text_take_suffix(&name, ".data")));
}

static void add_directory(struct input_files *inputs, const char *directory)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_input_name, alphasort);

    if (count < 0)
        fail_errno("%s", directory);
    if (!count)
        fail("%s: the directory holds no file named *.data, *.stream, *.stream.zst or *.stream.gz",
             directory);
    for (int i = 0; i < count; i++) {
        char *path = xasprintf("%s/%s", directory, entries[i]->d_name);

        input_files_add(inputs, path, PIPES_UNTOUCHED);
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
}

void input_files_add(struct input_files *inputs, const char *path, enum pipe_policy policy)
{
    struct stat status = {0};

    if (strcmp(path, "-") != 0 && stat(path, &status) != 0)
        fail_errno("%s", path);
    if (S_ISREG(status.st_mode)) {
        array_push(&inputs->files, (struct input_file){xstrdup(path), .kind = kind_of_file(path)});
        note_store(inputs, path);
    } else if (!S_ISDIR(status.st_mode)) {
        add_pipe(inputs, path, policy);
    } else if (holds(path, "data")) { /* One recording of perf record --threads. */
        array_push(&inputs->files, (struct input_file){xstrdup(path), .kind = INPUT_RECORDING});
    } else {
        add_directory(inputs, path);
    }
}

void input_files_deinit(struct input_files *inputs)
{
    ARRAY_EACH(file, &inputs->files) {
        free(file->path);
        array_deinit(&file->binaries);
    }
    array_deinit(&inputs->files);
    TABLE_EACH(struct sampled_file, sampled, &inputs->sampled)
        array_deinit(&sampled->paths);
    table_deinit(&inputs->sampled);
    ARRAY_EACH(store, &inputs->stores)
        free(*store);
    array_deinit(&inputs->stores);
    keys_deinit(&inputs->keys);
}
