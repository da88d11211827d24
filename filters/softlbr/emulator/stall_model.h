/* Estimates how long a burst waits for memory.
 *
 * A model of the caches cannot know that: it sees too little of the program, and a miss costs
 * anything from nothing, if it is prefetched or overlaps with others, to hundreds of cycles. So it
 * only says which accesses might miss, and the cost is measured for each instruction. An interrupt
 * waits for the oldest instruction, so the share of the bursts that start right after a load is
 * the share of the time that is spent waiting for it. */
#ifndef FILTERS_SOFTLBR_EMULATOR_STALL_MODEL_H
#define FILTERS_SOFTLBR_EMULATOR_STALL_MODEL_H

#include "filters/softlbr/emulator/trace.h"

enum { CACHE_LINES = 1 << 14, CACHED_PAGES = 1 << 12, STALL_RECORDS = 1 << 13 };

/* Keeps learning from burst to burst. A zeroed one knows nothing. */
struct stall_model {
    uint16_t lines[CACHE_LINES], pages[CACHED_PAGES]; /* Tags, as earlier bursts left them. */
    struct stall_record {
        uint64_t next_instruction;
        float starts, expected; /* Bursts that began there, and how many the guesses predict. */
    } records[STALL_RECORDS];
    ARRAY(struct cache_miss {
        uint64_t next_instruction;
        float guess; /* In cycles. */
    })
    misses;
};

/* Takes the burst's cycles without its cache misses, and returns them with. */
double add_stalls(struct stall_model *model, const struct burst_trace *trace, double cycles);

#endif
