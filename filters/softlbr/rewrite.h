/* Translates one instruction into code for the machine. */
#ifndef FILTERS_SOFTLBR_REWRITE_H
#define FILTERS_SOFTLBR_REWRITE_H

#include "filters/softlbr/assembler.h"
#include "filters/softlbr/instruction.h"

/* No call below writes more bytes than this. */
enum { MAX_REWRITTEN_SIZE = 160 };

/* A branch, when taken, adds a step with this exit to the trace. Others ignore `exit`. */
void rewrite_instruction(struct assembler *out, const struct instruction *instruction,
                         enum treatment treatment, uint32_t exit);

/* Goes to the translation of `target`, with a step in the trace. */
void rewrite_jump(struct assembler *out, uint64_t target, uint32_t exit);

#endif
