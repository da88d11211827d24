/* What cycle_model.h needs to know of an instruction: what it waits for, and how long it takes. */
#ifndef FILTERS_SOFTLBR_EMULATOR_MODELLED_INSTRUCTION_H
#define FILTERS_SOFTLBR_EMULATOR_MODELLED_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

/* Each processor numbers its registers from MODEL_DISCARDED + 1. */
enum { MODEL_NONE = 0, MODEL_DISCARDED = 1, MODEL_REGISTERS = 128 };

struct modelled_instruction {
    uint8_t address[2]; /* The registers that a memory operand's address comes from. */
    uint8_t sources[3];
    uint8_t results[2];
    uint8_t latency; /* In cycles, without the load. */
    uint8_t length : 6;
    bool loads : 1, stores : 1; /* With either, it has an address among the trace's accesses. */
};

#endif
