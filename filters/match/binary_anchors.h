/* Finds the locations and calls in a binary's code. */
#ifndef FILTERS_MATCH_BINARY_ANCHORS_H
#define FILTERS_MATCH_BINARY_ANCHORS_H

#include "filters/match/binary_index.h"

/* Adds to the anchors of the function and of everything that was inlined into it. Blocks, the
 * traits of flow and indirect tail calls come only `with_flow`, which a second call may add. */
void find_anchors(struct binary_index *index, struct function *function, bool with_flow);

#endif
