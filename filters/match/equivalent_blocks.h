/* Groups basic blocks that run equally often: the one before an if, and the one where its arms meet
 * again. In matching, such a group counts as one block. */
#ifndef FILTERS_MATCH_EQUIVALENT_BLOCKS_H
#define FILTERS_MATCH_EQUIVALENT_BLOCKS_H

#include "common/code/cfg.h"

/* For each block, the position of the one that stands for its group. The caller frees it. */
NEVER_NULL uint32_t *find_equivalent_blocks(const struct cfg *cfg);

#endif
