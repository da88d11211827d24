/* Recursion would give a function a context for every depth, so repeats in a context collapse. */
#ifndef FILTERS_UNWIND_RECURSION_H
#define FILTERS_UNWIND_RECURSION_H

#include "common/intern/keys.h"

/* Enough for any cycle that shows twice in one of perf's stacks, which hold 127 frames. */
enum { RECURSION_DEFAULT_CYCLE = 128 };

/* Keeps one of each run of equal blocks of frames, for blocks of 1, then 2, up to `longest_cycle`
 * frames. The frames go from the outermost. Returns how many are left. */
size_t compress_recursion(struct frame *frames, size_t count, size_t longest_cycle);

#endif
