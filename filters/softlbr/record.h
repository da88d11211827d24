/* softlbr's work, from start to finish. Where it cannot work, unsupported.c stands in. */
#ifndef FILTERS_SOFTLBR_RECORD_H
#define FILTERS_SOFTLBR_RECORD_H

#include "common/base/array.h"

/* The strings are borrowed. */
struct record_options {
    char **command; /* NULL to follow `pids` and `cgroup`. */
    ARRAY(pid_t) pids;
    const char *cgroup;
    const char *output, *keep_binaries;
    bool with_stacks, quiet;
    double overhead;         /* In percent. */
    double duration, rotate; /* In seconds; 0 for none. */
    uint64_t max_size;       /* Of the directory under rotation, in bytes. */
    uint64_t frequency;      /* Samples for each second of processor time. */
    uint64_t max_samples;
    uint64_t seed;
};

/* Fails, naming the cause, unless the processes or a command can be recorded. */
void check_recording(const struct record_options *options);

/* Exits as the command does. */
_Noreturn void record(const struct record_options *options);

#endif
