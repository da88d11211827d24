/* A sample, as the readers hand it to the converter. */
#ifndef FILTERS_PERF2RANGES_SAMPLE_H
#define FILTERS_PERF2RANGES_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A record of 64 KiB holds no more. */
enum { SAMPLE_MAX_FRAMES = 8192, SAMPLE_MAX_BRANCHES = 4096 };

struct mapped_address {
    uint64_t offset;
    uint32_t binary;
};

struct mapped_branch {
    struct mapped_address from, to;
};

struct sample {
    uint64_t count;
    uint64_t moment; /* A hash of its thread and time, or 0 if the time is unknown. */
    struct mapped_address ip;
    bool branches_expected; /* Others in the recording have them. */
    /* Entries left out of `branches`, by their reason. */
    struct left_out_entries {
        size_t repeats, wrong_path, not_taken, aborted;
    } left_out;
    size_t frame_count, branch_count;
    struct mapped_address frames[SAMPLE_MAX_FRAMES];    /* Leaf first. */
    struct mapped_branch branches[SAMPLE_MAX_BRANCHES]; /* Newest first. */
};

#endif
