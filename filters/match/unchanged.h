/* Recognizes functions that need no alignment. */
#ifndef FILTERS_MATCH_UNCHANGED_H
#define FILTERS_MATCH_UNCHANGED_H

#include "filters/match/function_map.h"

/* Whether the new code could have given this very profile, but for the names of callees. */
bool is_unmoved(struct function_map *map, const struct anchors *old, const struct anchors *new);

/* The new function's anchors, with its control flow unless it is unmoved; or NULL. */
const struct anchors *anchors_to_compare(struct function_map *map, const struct anchors *old,
                                         const struct name *new_name);

/* Whether a profile of the new code could show the call at this anchor without the code naming it:
 * the call is indirect, leaves the binary, or goes on by tail calls, which stacks do not show. */
bool may_call_unnamed(struct function_map *map, const struct anchors *new,
                      const struct anchor *anchor, const struct call_site *call);

#endif
