/* Counts for new code. An anchor that no old one maps to ran as often as the old anchors with which
 * it shares a basic block. In a block of its own it stays unknown. */
#ifndef FILTERS_MATCH_NEW_LOCATIONS_H
#define FILTERS_MATCH_NEW_LOCATIONS_H

#include "filters/match/location_map.h"

enum { MAX_PEERS = 4, MAX_PEER_BLOCKS = 4 };

/* Placed anchors of one block, at their new locations. Sampling may have missed some. */
struct block_peers {
    struct location locations[MAX_PEERS];
    size_t count;
};

struct new_location {
    struct location location;
    const struct name *callee; /* Of its only call, if that is not inlined; or NULL. */
    struct block_peers blocks[MAX_PEER_BLOCKS];
    size_t block_count;
};

struct new_locations {
    ARRAY(struct new_location) items;
};

/* Sorts the memberships of `new`. */
void new_locations_init(struct new_locations *items, const struct anchors *old, struct anchors *new,
                        const struct location_map *locations);
void new_locations_deinit(struct new_locations *items);

/* In one instance, of which `placed` has the old counts at their new locations, finalized. */
bool new_location_count(const struct new_location *anchor, const struct anchors *placed,
                        uint64_t *count);

#endif
