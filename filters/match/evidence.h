/* How much speaks for an old and a new place being the same code. Scores are rough logarithms of
 * odds, so that they add up along an alignment. */
#ifndef FILTERS_MATCH_EVIDENCE_H
#define FILTERS_MATCH_EVIDENCE_H

#include "filters/match/roster.h"

enum { SPOT_MAX_CALLEES = 4 };

/* A few hashes out of a set: the least, so that equal sets keep the same ones. 0 is none. */
struct sketch {
    uint64_t hashes[SPOT_MAX_CALLEES];
};

/* A line with all of its sites, or a single site, summed up for quick comparison. */
struct spot {
    uint32_t position; /* The offset of a line, or the discriminator of a site. */
    uint32_t block;    /* Of its first site; 0 if unknown. */
    const struct site *sites;
    size_t site_count;

    struct sketch callees, base_names; /* Callees go by their names in the new binary. */
    uint64_t discriminators, opcodes, columns;
    unsigned traits;
    bool calls, inlines;
    bool has_stranger; /* An old callee is an orphan, or a new one a newcomer. */
    bool last;         /* The function's last line. */
};

struct spot_list {
    const struct spot *items;
    size_t count;
};

/* What the old side can be expected to show. */
struct witness {
    bool complete;    /* Sites that never ran. */
    bool has_targets; /* Calls that ran. */
    bool has_code;    /* All calls, and instructions. */
    bool probes;
};

enum side { SIDE_OLD, SIDE_NEW };

/* The sites are neighbours in the outline, all on one line. */
struct spot spot_of(struct roster *roster, const struct outline *outline, enum side side,
                    const struct site *sites, size_t site_count);

float evidence_for(const struct witness *witness, const struct spot *old, const struct spot *new);

/* For two old spots that would land in one block, and so must have run equally often. */
float evidence_of_counts(const struct spot *a, const struct spot *b);

/* What it costs that the distance between old and new positions changes by this much. */
static inline float cost_of_shift(int64_t shift)
{
    return shift ? 3.5F + 0.4F * (float)(63 - __builtin_clzll((uint64_t)llabs(shift))) : 0;
}

/* Whether taking one's count for the other's would mislead a compiler. */
bool spots_differ_in_heat(const struct spot *a, const struct spot *b);

#endif
