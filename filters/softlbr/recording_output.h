/* Where the samples go: one file, a pipe, or one file after another in a directory. */
#ifndef FILTERS_SOFTLBR_RECORDING_OUTPUT_H
#define FILTERS_SOFTLBR_RECORDING_OUTPUT_H

#include "filters/softlbr/record.h"
#include "filters/softlbr/threads.h"
#include "filters/softlbr/tracee.h"

struct recording_output {
    const struct record_options *options; /* Borrowed. */
    struct perf_writer writer;
    char *path;               /* Owned; of the open recording, or the last. */
    uint64_t number;          /* Of that recording, from 1. */
    uint64_t samples, bursts; /* In that recording. */
    uint64_t total_samples;
    int64_t due;          /* When it is to be closed. */
    bool has_write_error; /* Closing tries again, and reports it. */
};

/* Opens the first recording. */
void recording_output_init(struct recording_output *output, const struct record_options *options);
void recording_output_deinit(struct recording_output *output);

void recording_output_add(struct recording_output *output, struct traced_thread *thread,
                          int64_t time, const struct branch_sample *samples, size_t count);

/* Sends what a pipe has room for. Returns whether its reader is so far behind that we must add no
 * more for now. */
bool recording_output_is_backed_up(struct recording_output *output);

/* Under rotation: whether the open recording is old or large enough to be closed. */
bool recording_output_is_due(const struct recording_output *output);

/* Closing waits for the reader of a pipe, and meanwhile looks
 * after the command. Under rotation, it drops a recording that has no samples. */
void recording_output_close(struct recording_output *output, struct tracee *tracee);
void recording_output_open_next(struct recording_output *output);

#endif
