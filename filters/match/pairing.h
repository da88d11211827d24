/* How one function of the profile carries over to one of the new binary. It holds for every
 * instance of the function, in any context and inlined anywhere. */
#ifndef FILTERS_MATCH_PAIRING_H
#define FILTERS_MATCH_PAIRING_H

#include "filters/match/calls.h"
#include "filters/match/new_sites.h"

enum verdict {
    VERDICT_UNMOVED, /* Its name or those of its callees may still have changed. */
    VERDICT_REPAIRED,
    VERDICT_BEYOND_REPAIR,
    VERDICT_GONE,
    VERDICT_FOREIGN, /* Not this binary's: passed on as it is. */
};

struct pairing {
    enum verdict verdict;
    const struct outline *old;
    const struct name *name; /* In the new binary; NULL if it has none. */
    uint64_t checksum;       /* Likewise. */
    struct placement placement;
    struct call_fate *fates; /* One for each of the old calls. */
    struct new_sites new_sites;
};

struct pairings {
    struct roster *roster; /* Borrowed. */
    struct table table;
};

/* Renamed functions must have been found. Decides which of the remaining ones are gone. */
void pairings_init(struct pairings *pairings, struct roster *roster);
void pairings_deinit(struct pairings *pairings);

/* The rest takes names and locations as the profile has them. */

/* `successor` is a callee from pairing_call, or NULL for the function's usual one. */
NEVER_NULL const struct pairing *pairing_for(struct pairings *pairings, const struct name *name,
                                             uint64_t checksum, const struct name *successor);

struct destination pairing_site(const struct pairings *pairings, const struct pairing *pairing,
                                struct location location);
struct call_fate pairing_call(const struct pairings *pairings, const struct pairing *pairing,
                              struct location location, const struct name *callee);

/* Whether the function's own counts have a place in the new binary. */
static inline bool pairing_holds(const struct pairing *pairing)
{
    return pairing->verdict == VERDICT_UNMOVED || pairing->verdict == VERDICT_REPAIRED;
}

#endif
