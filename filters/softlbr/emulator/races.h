/* Other threads run on while pages are fetched, so together those may show a state that never was,
 * and lead to a branch that the program never takes. Ending every trace at such data would starve
 * the code behind each lock. So a trace goes on there, but only by confirmed exits: those that
 * some trace has taken before it depended on anything that was changing. */
#ifndef FILTERS_SOFTLBR_EMULATOR_RACES_H
#define FILTERS_SOFTLBR_EMULATOR_RACES_H

#include "filters/softlbr/emulator/trace.h"

struct race_check {
    struct burst_trace rerun;
    struct table targets; /* The confirmed ones of indirect jumps and calls. */
    size_t doubtful;      /* The first step of the last segment that is not confirmed. */
};

void race_check_init(struct race_check *check, struct code_cache *cache);

/* Call it while the thread is still stopped. Returns whether the last segment has to be settled. */
bool race_check_begin(struct race_check *check, const struct burst_trace *trace,
                      struct snapshot *snapshot);

/* Cuts that segment, which started from `state`, where it cannot be trusted. Returns whether all of
 * it is left. The machine's registers are lost. In a process with other threads, the snapshot has
 * kept all that this needs, so the thread may have gone on. */
bool race_check_settle(struct race_check *check, struct burst_trace *trace,
                       struct snapshot *snapshot, const struct cpu_state *state, int64_t deadline);

#endif
