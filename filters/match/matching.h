/* Gives each old spot its new position: by alignment, then for code that changed places, and last
 * by moving what is left with its neighbours. */
#ifndef FILTERS_MATCH_MATCHING_H
#define FILTERS_MATCH_MATCHING_H

#include "filters/match/evidence.h"

typedef ARRAY(struct spot) spot_array;

struct matching {
    const struct witness *witness; /* Borrowed. */
    spot_array old, new;
    bool with_doubts;   /* Leave a spot unknown if another fits its place as well. */
    int64_t *positions; /* For each old spot; negative if it has none. */
    bool *claimed;      /* For each new spot. */
    double evidence;
};

/* Takes over the arrays, which are in order of position. */
struct matching match_spots(const struct witness *witness, spot_array old, spot_array new,
                            bool with_doubts);
void matching_deinit(struct matching *matching);

/* NULL if there is none. */
const struct spot *spot_at(const spot_array *spots, int64_t position);

#endif
