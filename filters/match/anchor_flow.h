/* Counts for all anchors of a function in the new binary, from the counts of some. It follows the
 * control flow of one copy: the function's own body, or else its fullest inlined copy. */
#ifndef FILTERS_MATCH_ANCHOR_FLOW_H
#define FILTERS_MATCH_ANCHOR_FLOW_H

#include "filters/match/binary_index.h"

struct anchor_count {
    double count; /* Given if `known`, and otherwise the result. */
    bool known;
    double weight; /* From 0 to 1: how readily a path goes through it. */

    /* Results. */
    bool reached;  /* That copy has it. */
    bool certain;  /* It lies in one block, whose count is known. */
    bool in_loop;  /* And may repeat it. */
    double least;  /* The count of its least frequent block, where a call on its line may lie. */
    double beside; /* The largest count of the blocks that lead to it. */
};

/* `counts` has one item for each anchor, which must have come with their control flow. `entries` is
 * negative if it is not known. Returns the entries that fit, or 0 if the flow cannot be followed.
 */
double fit_anchor_counts(struct binary_index *index, struct anchors *anchors,
                         struct anchor_count *counts, double entries);

#endif
