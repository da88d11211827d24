/* Measures how much a recording of softlbr owes to chance. Its samples come in bursts, which share
 * a thread and a time, and each shows one short stretch of the run. So the error depends on the
 * number of bursts and on how much they differ, which nothing after this filter could tell. */
#ifndef FILTERS_PERF2RANGES_BURSTS_H
#define FILTERS_PERF2RANGES_BURSTS_H

#include "common/base/array.h"
#include "filters/perf2ranges/sample.h"

/* Zeroed when empty. */
struct bursts {
    ARRAY(struct binary_bursts *) binaries; /* By number; NULL without branches. */
    uint64_t last_moment;
    uint64_t count, samples;
};

struct burst_statistics {
    uint64_t bursts; /* 0 if the samples were taken one by one. */
    double error;    /* The share of the binary's counts that another recording has elsewhere. */
};

void bursts_add(struct bursts *bursts, const struct sample *sample);
/* Call it once for each binary, after the last sample. */
struct burst_statistics bursts_finish(struct bursts *bursts, uint32_t number);
void bursts_deinit(struct bursts *bursts);

#endif
