/* Checks each call of an old function against the new one. A call that the new code does not
 * confirm is dropped, so that no inlinee or target ends up at another function's call. */
#ifndef FILTERS_MATCH_CALLS_H
#define FILTERS_MATCH_CALLS_H

#include "filters/match/placement.h"

struct call_fate {
    struct location location;
    const struct name *callee; /* As the new binary calls it. NULL if the call has no place. */
};

/* One fate for each old call, which the caller frees. A call that is found away from its site's
 * destination takes the site along. `new` is NULL if its code is unknown. Unless `strict`, calls
 * that this build may merely have optimized away are kept. */
NEVER_NULL struct call_fate *place_calls(struct roster *roster, const struct outline *old,
                                         const struct outline *new, struct placement *placement,
                                         bool strict);

#endif
