/* Writes a perf.data file, as `perf record -b` would. It replaces its path only when closed. */
#ifndef FILTERS_SOFTLBR_PERF_FILE_H
#define FILTERS_SOFTLBR_PERF_FILE_H

#include "common/base/output.h"
#include "common/base/table.h"
#include "filters/softlbr/build_id.h"
#include "filters/softlbr/stack.h"

enum { BRANCHES_PER_SAMPLE = 32 };

struct perf_file {
    struct output output;
    bool with_stacks;
    bool stuck; /* A write has failed. perf_file_close tries again, and reports it. */
    uint64_t data_size, samples;
    struct table listed;     /* The files in build_ids. */
    struct buffer build_ids; /* The header section of that name. */
};

/* Whom a record is about, and when. */
struct origin {
    uint32_t pid, tid;
    uint64_t time;
};

struct branch {
    uint64_t from, to;
};

void perf_file_open(struct perf_file *file, const char *path, bool with_stacks);
void perf_file_close(struct perf_file *file);

void perf_file_add_name(struct perf_file *file, struct origin origin, const char *name);
void perf_file_add_mapping(struct perf_file *file, struct origin origin,
                           const struct mapping *mapping, struct build_id id);
/* The branches are oldest first. The stack is the one at the last one's target. */
void perf_file_add_sample(struct perf_file *file, struct origin origin,
                          const struct branch branches[BRANCHES_PER_SAMPLE],
                          const struct stack *stack);
/* Promises readers that no older record will follow, and writes out what has gathered. */
void perf_file_end_round(struct perf_file *file);

#endif
