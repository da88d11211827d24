/* Aligns two lists of anchor groups, each in order of position.
 *
 * It finds the chain of pairs, ascending on both sides, with the most evidence. A chain pays each
 * time that the distance between old and new positions changes, so a line without features of its
 * own moves with its neighbours, and the spacing of lines counts as evidence. */
#ifndef FILTERS_MATCH_ALIGNMENT_H
#define FILTERS_MATCH_ALIGNMENT_H

#include "filters/match/evidence.h"

struct aligned_pair {
    size_t old, new;  /* Positions in the lists. */
    int64_t distance; /* How far the group moved. */
    float evidence;
    bool doubtful; /* An old group of another heat suits the new one as well. */
};

struct alignment {
    ARRAY(struct aligned_pair) links; /* Ascending. The caller releases it. */
    double score;
};

/* Finding the doubtful links takes as long as aligning, and does not change the score. */
struct alignment align(const struct old_side_facts *facts, struct group_list old,
                       struct group_list new, bool with_doubts);

#endif
