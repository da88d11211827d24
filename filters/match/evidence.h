/* How much speaks for an old and a new line being the same code. Scores are rough logarithms of
 * odds, so that they add up along an alignment. */
#ifndef FILTERS_MATCH_EVIDENCE_H
#define FILTERS_MATCH_EVIDENCE_H

#include "filters/match/function_map.h"

#include "filters/match/weights.h"

enum { GROUP_MAX_CALLEES = 4 };

/* A few hashes out of a set: the least, so that equal sets keep the same ones. 0 is none. */
struct min_hashes {
    uint64_t hashes[GROUP_MAX_CALLEES];
};

/* A line with all of its anchors, or a single anchor, summed up for quick comparison. */
struct anchor_group {
    uint32_t position; /* The offset of a line, or the discriminator of an anchor. */
    uint32_t block;    /* Of its first anchor; 0 if unknown. */
    const struct anchor *items;
    size_t anchor_count;

    struct min_hashes callees, base_names; /* Callees go by their names in the new binary. */
    uint64_t discriminators, opcodes, columns;
    unsigned traits;
    bool calls, inlines;
    bool has_unmatched_callee; /* An old callee is missing, or a new one was added. */
    bool last;                 /* The function's last line. */
};

struct group_list {
    const struct anchor_group *items;
    size_t count;
};

/* What the old side can be expected to show. */
struct old_side_facts {
    bool complete;    /* Anchors that never ran. */
    bool has_targets; /* Calls that ran. */
    bool has_code;    /* All calls, and instructions. */
    bool probes;
};

enum build_side { SIDE_OLD, SIDE_NEW };

/* The anchors are neighbours in `anchors`, all on one line. */
struct anchor_group group_of(struct function_map *map, const struct anchors *anchors,
                             enum build_side side, const struct anchor *items, size_t anchor_count);

float evidence_for(const struct old_side_facts *facts, const struct anchor_group *old,
                   const struct anchor_group *new);

/* For two old anchor groups that would land in one block, and so must have run equally often. */
float evidence_of_counts(const struct anchor_group *a, const struct anchor_group *b);

/* What it costs that the distance between old and new positions changes by this much. */
static inline float cost_of_shift(int64_t shift)
{
    return shift ? SHIFT_COST + SHIFT_COST_PER_DOUBLING *
                                    (float)(63 - __builtin_clzll((uint64_t)llabs(shift)))
                 : 0;
}

/* Whether taking one's count for the other's would mislead a compiler. */
bool groups_differ_in_heat(const struct anchor_group *a, const struct anchor_group *b);

#endif
