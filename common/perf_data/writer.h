/* Writes perf.data as `perf record -b` would: a file, which replaces its path only when it is
 * closed, or perf's form for pipes. */
#ifndef COMMON_PERF_DATA_WRITER_H
#define COMMON_PERF_DATA_WRITER_H

#include "common/base/output.h"
#include "common/base/table.h"
#include "common/perf_data/format.h"

enum { BRANCHES_PER_SAMPLE = 32, MAX_SAMPLE_CALLERS = 126 };

struct perf_writer {
    struct output output;
    const char *machine; /* Borrowed; as uname -m prints it. */
    bool with_stacks, to_pipe;
    uint64_t data_size, samples;
    struct table listed;     /* The files in build_ids. */
    struct buffer build_ids; /* The header section of that name. */
};

/* Whom a record is about, and when. */
struct sample_id {
    uint32_t pid, tid;
    uint64_t time;
};

struct raw_build_id {
    uint8_t size; /* 0 if there is none. */
    uint8_t bytes[BUILD_ID_MAX_SIZE];
};

/* As in a line of /proc/PID/maps. */
struct process_mapping {
    uint64_t start, end, offset, major, minor, inode;
    bool readable, writable, executable, shared;
    struct text path; /* Borrowed; empty for anonymous memory. */
};

struct branch_sample {
    struct taken_branch {
        uint64_t from, to;
    } branches[BRANCHES_PER_SAMPLE]; /* Newest first. */
    uint32_t caller_count;
    uint64_t callers[MAX_SAMPLE_CALLERS]; /* At the newest branch's target, innermost first. */
};

/* The path "-" stands for standard output, and chooses the form for pipes. */
void perf_writer_open(struct perf_writer *writer, const char *path, const char *machine,
                      bool with_stacks);
void perf_writer_close(struct perf_writer *writer);
/* Closes without writing any more, or replacing the file. */
void perf_writer_abandon(struct perf_writer *writer);

/* These only add to the output's buffer. */
void perf_writer_add_name(struct perf_writer *writer, struct sample_id id, const char *name);
void perf_writer_add_mapping(struct perf_writer *writer, struct sample_id id,
                             const struct process_mapping *mapping, struct raw_build_id build_id);
void perf_writer_add_sample(struct perf_writer *writer, struct sample_id id,
                            const struct branch_sample *sample);
/* Promises readers that no older record will follow. */
void perf_writer_end_round(struct perf_writer *writer);

/* Writes out what has gathered, but never waits for the reader of a pipe. False if writing has
 * failed; perf_writer_close then tries again, and reports it. */
bool perf_writer_drain(struct perf_writer *writer);

#endif
