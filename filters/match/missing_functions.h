/* Tells functions that were removed from those that another binary has. Both are missing from the
 * new binary, but only the first kind makes a profile stale. */
#ifndef FILTERS_MATCH_MISSING_FUNCTIONS_H
#define FILTERS_MATCH_MISSING_FUNCTIONS_H

#include "filters/match/function_map.h"

/* Imported functions and what they lead to; with an old binary, all that it lacks. */
void mark_foreign(struct function_map *map);

/* If the function is missing without explanation: it, and what it leads to. */
void mark_gone(struct function_map *map, const struct name *name);

/* Functions that the old binary had, or that inlined some of this program's own. */
void mark_gone_roots(struct function_map *map);

#endif
