/* Where the anchors of an old function are in a new one. Lines are aligned first, and then the
 * discriminators within each line. */
#ifndef FILTERS_MATCH_LOCATION_MAP_H
#define FILTERS_MATCH_LOCATION_MAP_H

#include "filters/match/function_map.h"

struct mapped_location {
    struct location location;
    bool known;
};

/* How much speaks for an old and a new function being one. */
struct function_fit {
    double evidence;
    double best_evidence; /* What an unchanged function would have given. */
    size_t lines;         /* How many were aligned. */
    double coverage; /* Below 1 if the new function is known to have more lines than the old. */
};

struct location_map {
    struct mapped_location *items;    /* Owned; one for each of the profile's anchors. */
    ARRAY(struct location) unsampled; /* Where the old binary's other anchors are. */
    struct function_fit fit;
};

/* Every anchor stays where it is. */
void location_map_init_unmoved(struct location_map *locations, const struct anchors *old);
void location_map_init(struct location_map *locations, struct function_map *map,
                       const struct anchors *old, const struct anchors *new);
void location_map_deinit(struct location_map *locations);

/* The fit that location_map_init would find, in half the time. */
struct function_fit fit_between(struct function_map *map, const struct anchors *old,
                                const struct anchors *new);

/* From 0 to about 1. */
static inline double fit_share(struct function_fit fit)
{
    return fit.best_evidence > 0 ? fit.evidence / fit.best_evidence : 0;
}

/* In such a function, lines are placed only on evidence of their own. */
bool is_poor_fit(struct function_fit fit);

#endif
