/* What timing.h needs to know of an instruction: what it waits for, and how long it takes. */
#ifndef FILTERS_SOFTLBR_OPERATION_H
#define FILTERS_SOFTLBR_OPERATION_H

#include "filters/softlbr/instruction.h"

/* A place is a register, the flags, or a variable in memory. */
enum { PLACE_NONE = 0, PLACE_DISCARDED = 1, PLACE_COUNT = 256 };

struct operation {
    uint8_t address[2]; /* The places that a load's address comes from. */
    uint8_t sources[3];
    uint8_t results[2];
    uint8_t latency; /* In cycles, without the load. */
};

struct operation operation_of(const struct instruction *instruction, enum treatment treatment);

#endif
