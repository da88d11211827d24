/* Where the sites of an old function are in a new one. Lines are aligned first, and then the
 * discriminators within each line. */
#ifndef FILTERS_MATCH_PLACEMENT_H
#define FILTERS_MATCH_PLACEMENT_H

#include "filters/match/roster.h"

struct destination {
    struct location location;
    bool known;
};

/* How much speaks for an old and a new function being one. */
struct fit {
    double evidence;
    double best_evidence; /* What an unchanged function would have given. */
    double coverage; /* Below 1 if the new function is known to have more lines than the old. */
};

struct placement {
    struct destination *destinations; /* Owned; one for each site of the profile's outline. */
    struct fit fit;
};

/* Every site stays where it is. */
void placement_init_unmoved(struct placement *placement, const struct outline *old);
void placement_init(struct placement *placement, struct roster *roster, const struct outline *old,
                    const struct outline *new);
void placement_deinit(struct placement *placement);

/* The fit that placement_init would find, in half the time. */
struct fit fit_between(struct roster *roster, const struct outline *old, const struct outline *new);

/* From 0 to about 1. */
static inline double fit_share(struct fit fit)
{
    return fit.best_evidence > 0 ? fit.evidence / fit.best_evidence : 0;
}

#endif
