/* An anchor is a location in a function, with what it can be recognized by: its calls, opcodes and
 * columns. Profiles and binaries are both reduced to the anchors of each function, with all of its
 * instances added together, and matching compares two such sets. Add in any order, and call
 * anchors_finalize before reading. */
#ifndef FILTERS_MATCH_ANCHORS_H
#define FILTERS_MATCH_ANCHORS_H

#include "common/intern/keys.h"

/* Only a binary tells these. */
enum anchor_trait {
    TRAIT_INDIRECT_CALL = 1,
    TRAIT_EXTERNAL_CALL = 2,
    TRAIT_LINE_ZERO = 4, /* Code of no line. Its offset changes whenever the function moves. */
    TRAIT_BRANCHES = 8,
    TRAIT_SWITCHES = 16,
    TRAIT_LOOPS_BACK = 32,
    TRAIT_RETURNS = 64,
    TRAIT_STOPS = 128,

    TRAITS_UNNAMED_CALL = TRAIT_INDIRECT_CALL | TRAIT_EXTERNAL_CALL,
    TRAITS_FLOW = TRAIT_BRANCHES | TRAIT_SWITCHES | TRAIT_LOOPS_BACK | TRAIT_RETURNS | TRAIT_STOPS,
};

/* One basic block's share of one copy of a function. Both numbers are unique in a binary, and 0
 * stands for none. */
struct block_id {
    uint32_t instance, block;
};

struct anchor {
    struct location location;
    uint64_t count;
    uint64_t opcodes, columns; /* Sets, each member folded into one of 64 bits. */
    unsigned traits;
    struct block_id home; /* In the first instance; no block if the anchor spans several there. */
};

struct call_site {
    struct location location;
    const struct name *callee;
    bool inlined, called; /* In any instance. */
    uint64_t count;
};

/* Anchors in one block run equally often. */
struct block_member {
    struct block_id block;
    struct location location;
};

struct anchors {
    const struct name *name;
    uint64_t checksum;
    ARRAY(struct anchor) items;    /* Once finalized, by location. Every call has one. */
    ARRAY(struct call_site) calls; /* Once finalized, by location and callee. */
    bool finalized;

    /* Of a profile. */
    uint64_t samples, entries;
    const struct anchors *detail; /* The old binary's, with these counts; or NULL. */

    /* Of a binary. */
    ARRAY(struct block_member) block_members;
    uint32_t first_line;
    bool has_body; /* Otherwise only inlined copies were seen, which may each lack a part. */
};

struct call_list {
    const struct call_site *items;
    size_t count;
};

void anchors_deinit(struct anchors *anchors);

void anchors_add(struct anchors *anchors, struct anchor anchor);
void anchors_add_call(struct anchors *anchors, struct call_site call);
void anchors_finalize(struct anchors *anchors);
uint64_t anchors_largest_count(const struct anchors *anchors);

/* By instance, block and location. */
void anchors_sort_members(struct anchors *anchors);

/* These return NULL if there is none. */
struct anchor *anchors_at(const struct anchors *anchors, struct location location);
const struct call_site *anchors_call(const struct anchors *anchors, struct location location,
                                     const struct name *callee);

/* The calls at locations from `first` to `last`, both included. */
struct call_list anchors_calls_between(const struct anchors *anchors, struct location first,
                                       struct location last);

static inline struct call_list anchors_calls_at(const struct anchors *anchors,
                                                struct location location)
{
    return anchors_calls_between(anchors, location, location);
}

static inline struct call_list anchors_calls_in_line(const struct anchors *anchors, uint32_t offset)
{
    return anchors_calls_between(anchors, (struct location){offset, 0},
                                 (struct location){offset, UINT32_MAX});
}

/* The most that is known of a profile's function. */
static inline const struct anchors *anchors_fullest(const struct anchors *anchors)
{
    return anchors->detail ? anchors->detail : anchors;
}

#endif
