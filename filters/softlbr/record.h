/* One recording, from start to finish. Where softlbr cannot work, unsupported.c stands in. */
#ifndef FILTERS_SOFTLBR_RECORD_H
#define FILTERS_SOFTLBR_RECORD_H

#include <stdbool.h>
#include <stdint.h>

struct request {
    char **command; /* Borrowed; NULL to attach to `pid`. */
    uint64_t pid;
    const char *output; /* Borrowed. */
    bool with_stacks, quiet;
    double overhead;    /* In percent. */
    double duration;    /* In seconds; 0 for no limit. */
    uint64_t frequency; /* Samples for each second of processor time. */
    uint64_t max_samples;
};

/* Fails, naming the cause, unless the request's process or a command can be recorded. */
void check_recording(const struct request *request);

/* Returns the status to exit with. */
int record(const struct request *request);

#endif
