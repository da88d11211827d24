/* Cuts a burst's trace into samples. */
#ifndef FILTERS_SOFTLBR_EMULATOR_SAMPLER_H
#define FILTERS_SOFTLBR_EMULATOR_SAMPLER_H

#include "common/perf_data/writer.h"
#include "filters/softlbr/emulator/call_stack.h"
#include "filters/softlbr/emulator/cycle_model.h"
#include "filters/softlbr/emulator/stall_model.h"

/* A zeroed one is ready. */
struct speed_model {
    struct cycle_model core;
    struct stall_model memory;
};

struct sample_buffer {
    struct branch_sample *items; /* Borrowed. */
    size_t count, capacity;
};

/* Adds about `share` samples for typical code: more if this code takes its branches faster, and
 * fewer if slower. So a branch is as likely to be in a sample wherever it is. `stack` may be NULL.
 * False if the trace is too short for any sample. */
bool cut_samples(const struct burst_trace *trace, struct speed_model *model,
                 struct call_stack *stack, double share, struct sample_buffer *samples);

#endif
