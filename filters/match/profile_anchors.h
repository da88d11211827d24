/* Anchors of a profile's functions, flattened so that every instance lends evidence. */
#ifndef FILTERS_MATCH_PROFILE_ANCHORS_H
#define FILTERS_MATCH_PROFILE_ANCHORS_H

#include "filters/match/function_map.h"

/* Enters the functions of the function map's profile, and finds out what kind of profile it is.
 * With `by_lines_alone`, discriminators take no part in matching and stay as they are. */
void read_profile_anchors(struct function_map *map, bool by_lines_alone);

/* With contexts, a call that was on the stack but never sampled gets a count from its callee, which
 * may be that of a loop there. Such a count says nothing of the call's block. It is known by being
 * greater than this, which is well above the function profile's head and other lines. */
uint64_t most_measured_calls(const struct function_map *map,
                             const struct function_samples *samples);

#endif
