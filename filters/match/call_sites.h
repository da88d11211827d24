/* Checks each call of an old function against the new one. A call that the new code does not
 * confirm is dropped, so that no inlinee or target ends up at another function's call. */
#ifndef FILTERS_MATCH_CALL_SITES_H
#define FILTERS_MATCH_CALL_SITES_H

#include "filters/match/location_map.h"

struct mapped_call {
    struct location location;
    const struct name *callee; /* As the new binary calls it. NULL if the call has no place. */
};

/* One result for each old call, which the caller frees. A call that is found away from its anchor's
 * destination takes the anchor along. `new` is NULL if its code is unknown. Unless `strict`, calls
 * that this build may merely have optimized away are kept. */
NEVER_NULL struct mapped_call *map_call_sites(struct function_map *map, const struct anchors *old,
                                              const struct anchors *new,
                                              struct location_map *locations, bool strict);

#endif
