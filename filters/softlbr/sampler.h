/* Takes a burst from a stopped thread, and turns it into samples. */
#ifndef FILTERS_SOFTLBR_SAMPLER_H
#define FILTERS_SOFTLBR_SAMPLER_H

#include "filters/softlbr/perf_file.h"
#include "filters/softlbr/tasks.h"
#include "filters/softlbr/timing.h"

struct sampler {
    struct perf_file *file; /* Borrowed. */
    uint64_t max_samples;
    struct burst burst;
    struct stack stack;
    struct predictor predictor;
    struct origin origin;
    struct buffer scratch;
    uint64_t bursts, too_short; /* Those long enough for a sample, and the others. */
    uint64_t foreign;           /* Stops outside 64-bit code. */
};

void sampler_init(struct sampler *sampler, struct perf_file *file, uint64_t max_samples);
void sampler_deinit(struct sampler *sampler);

/* The part that needs the thread stopped. False if there is nothing to write. */
bool sampler_capture(struct sampler *sampler, struct thread *thread);

/* Writes about `share` samples for typical code: more if this code takes its branches faster, and
 * fewer if slower. So a branch is as likely to be in a sample wherever it is. */
void sampler_write(struct sampler *sampler, double share);

#endif
