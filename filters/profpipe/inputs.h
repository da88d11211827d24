/* The driver's input files: what kind each is, what it holds, and which binaries it has sampled. */
#ifndef FILTERS_PROFPIPE_INPUTS_H
#define FILTERS_PROFPIPE_INPUTS_H

#include "common/base/table.h"
#include "common/intern/keys.h"

enum input_kind {
    INPUT_RECORDING,
    INPUT_STREAM,
    INPUT_ZSTD_STREAM,
    INPUT_GZIP_STREAM,
    INPUT_COMPILER_PROFILE,
    INPUT_KINDS
};

/* What inputs may hold, as bits. */
enum input_content {
    CONTENT_BRANCHES = 1,
    CONTENT_BRANCHES_AND_STACKS = 2,
    CONTENT_IPS = 4,
    CONTENT_STACKS = 8,
    CONTENT_ANY_SAMPLES = 15,
    CONTENT_CONTEXTS = 16, /* Ranges or a profile that have calling contexts already. */
    CONTENT_PROFILE = 32,
};

struct input_file {
    char *path; /* Owned. */
    enum input_kind kind;
    bool is_pipe; /* It cannot be read twice, and so may hold any samples. */
    unsigned content;
    ARRAY(const struct label *) binaries; /* Keys in `sampled`. */
};

struct sampled_file {
    const struct label *key; /* A build-id, or else a path. */
    ARRAY(const struct label *) paths;
    uint64_t samples;
    bool has_addresses;                  /* In an input that is not yet a profile. */
    const struct input_file *last_input; /* Private. */
};

/* Zeroed when empty. */
struct input_files {
    ARRAY(struct input_file) files;
    struct table sampled; /* Of struct sampled_file, most sampled first. */
    struct keys keys;
    ARRAY(char *) stores; /* The inputs' directories that keep binaries under .build-id. */
};

/* What to do with an input that is a pipe. */
enum pipe_policy {
    PIPES_UNTOUCHED,       /* Take it for a recording. */
    PIPES_COPY_IF_STREAMS, /* Copy it to a temporary file, unless it starts like a recording. */
    PIPES_COPY_ALL,
};

/* A directory stands for the recordings and streams in it. Fails if a file cannot be read. */
void input_files_add(struct input_files *inputs, const char *path, enum pipe_policy policy);

/* Sets each file's content. With `with_binaries`, it reads recordings to their end, and fills
 * `binaries` and `sampled`. */
void input_files_survey(struct input_files *inputs, bool with_stacks, bool with_binaries);

void input_files_deinit(struct input_files *inputs);

/* The program that decompresses this kind with -dcf, or NULL. Without -f, it skips links. */
const char *decompressor_of(enum input_kind kind);

#endif
