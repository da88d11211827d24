/* Follows code that a function has lost into a new function that it leads to. */
#ifndef FILTERS_MATCH_MOVED_CODE_H
#define FILTERS_MATCH_MOVED_CODE_H

#include "filters/match/anchor_flow.h"
#include "filters/match/function_match.h"

/* Makes the counts of the new anchors known that old ones map to. */
void enter_placed_counts(const struct anchors *old, const struct location_map *locations,
                         const struct anchors *new, struct anchor_count *counts);

/* Does so for the anchors that have no place in the caller, if they convincingly fit `new`. */
bool enter_moved_code(struct function_map *map, const struct function_match *caller,
                      const struct anchors *new, struct anchor_count *counts);

#endif
