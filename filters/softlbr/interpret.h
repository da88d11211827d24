/* The instructions whose accesses no single address covers: string operations, gathers and
 * scatters, and bit tests in memory. They act on the machine's saved registers. */
#ifndef FILTERS_SOFTLBR_INTERPRET_H
#define FILTERS_SOFTLBR_INTERPRET_H

#include "filters/softlbr/instruction.h"

/* False, leaving the machine in no useful state, if the instruction cannot be completed. */
bool interpret(const struct instruction *instruction, struct snapshot *snapshot);

#endif
