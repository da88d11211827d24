/* Anchors of a profile's functions, flattened so that every instance lends evidence. */
#ifndef FILTERS_MATCH_PROFILE_ANCHORS_H
#define FILTERS_MATCH_PROFILE_ANCHORS_H

#include "filters/match/function_map.h"

/* Enters the functions of the function map's profile, and finds out what kind of profile it is.
 * With `by_lines_alone`, discriminators take no part in matching and stay as they are. */
void read_profile_anchors(struct function_map *map, bool by_lines_alone);

#endif
