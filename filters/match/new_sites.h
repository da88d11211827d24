/* Counts for new code. A site that no old one maps to ran as often as the old sites with which it
 * shares a basic block. In a block of its own it stays unknown. */
#ifndef FILTERS_MATCH_NEW_SITES_H
#define FILTERS_MATCH_NEW_SITES_H

#include "filters/match/placement.h"

enum { NEW_SITE_MAX_MATES = 4, NEW_SITE_MAX_BLOCKS = 4 };

/* Placed sites of one block, at their new locations. Sampling may have missed some. */
struct mates {
    struct location locations[NEW_SITE_MAX_MATES];
    size_t count;
};

struct new_site {
    struct location location;
    const struct name *callee; /* Of its only call, if that is not inlined; or NULL. */
    struct mates blocks[NEW_SITE_MAX_BLOCKS];
    size_t block_count;
};

struct new_sites {
    ARRAY(struct new_site) sites;
};

/* Sorts the memberships of `new`. */
void new_sites_init(struct new_sites *sites, const struct outline *old, struct outline *new,
                    const struct placement *placement);
void new_sites_deinit(struct new_sites *sites);

/* In one instance, of which `placed` has the old counts at their new locations, finalized. */
bool new_site_count(const struct new_site *site, const struct outline *placed, uint64_t *count);

#endif
