/* Estimates how fast a processor gets through a burst.
 *
 * Bursts start at random times, so they land in slow code more often than its counts warrant: in
 * code that mispredicts, four times as often as in a tight loop. The estimate undoes that. It comes
 * from a small model of an out-of-order core, since a burst is too short to time. */
#ifndef FILTERS_SOFTLBR_EMULATOR_CYCLE_MODEL_H
#define FILTERS_SOFTLBR_EMULATOR_CYCLE_MODEL_H

#include "filters/softlbr/emulator/trace.h"

enum { PREDICTOR_TABLES = 4, PREDICTOR_SLOTS = 8192 };

/* Keeps learning from burst to burst. A zeroed one knows nothing. */
struct cycle_model {
    uint64_t histories[PREDICTOR_TABLES]; /* Hashes of ever more of the latest steps. */
    struct branch_prediction {
        uint16_t context;
        uint8_t outcome, confidence;
    } tables[PREDICTOR_TABLES][PREDICTOR_SLOTS];
};

/* As if every access hit the cache; see stall_model.h. The burst must have steps. */
double estimate_cycles(struct cycle_model *model, const struct burst_trace *trace);

#endif
