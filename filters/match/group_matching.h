/* Gives each old group its new position: by alignment, then for code that changed places, and last
 * by moving what is left with its neighbours. */
#ifndef FILTERS_MATCH_GROUP_MATCHING_H
#define FILTERS_MATCH_GROUP_MATCHING_H

#include "filters/match/evidence.h"

typedef ARRAY(struct anchor_group) group_array;

struct group_matching {
    const struct old_side_facts *facts; /* Borrowed. */
    group_array old, new;
    bool with_doubts;   /* Leave a group unknown if another fits its place as well. */
    int64_t *positions; /* For each old group; negative if it has none. */
    float *support;     /* For each old group: the evidence for its position. */
    bool *claimed;      /* For each new group. */
    double evidence;
};

/* Takes over the arrays, which are in order of position. */
struct group_matching match_groups(const struct old_side_facts *facts, group_array old,
                                   group_array new, bool with_doubts);
void group_matching_deinit(struct group_matching *matching);

/* NULL if there is none. */
const struct anchor_group *group_at(const group_array *groups, int64_t position);

#endif
