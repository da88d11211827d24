/* Recognizes functions that need no alignment. */
#ifndef FILTERS_MATCH_FRESHNESS_H
#define FILTERS_MATCH_FRESHNESS_H

#include "filters/match/roster.h"

/* Whether the new code could have given this very profile, but for the names of callees. */
bool is_unmoved(struct roster *roster, const struct outline *old, const struct outline *new);

/* The new function's outline, with its control flow unless it is unmoved; or NULL. */
const struct outline *outline_to_compare(struct roster *roster, const struct outline *old,
                                         const struct name *successor);

/* Whether a profile of the new code could show the call at this site without the code naming it:
 * the call is indirect, leaves the binary, or goes on by tail calls, which stacks do not show. */
bool may_call_unnamed(struct roster *roster, const struct outline *new, const struct site *site,
                      const struct call *call);

#endif
