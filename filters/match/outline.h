/* What is known of one function, with all of its instances added together: its locations and the
 * calls made there. Profiles and binaries are both reduced to this, and matching compares two.
 * Add in any order, and call outline_settle before reading. */
#ifndef FILTERS_MATCH_OUTLINE_H
#define FILTERS_MATCH_OUTLINE_H

#include "common/intern/keys.h"

/* Only a binary tells these. */
enum trait {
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

struct site {
    struct location location;
    uint64_t count;
    uint64_t opcodes, columns; /* Sets, each member folded into one of 64 bits. */
    unsigned traits;
    struct block_id home; /* In the first instance; no block if the site spans several there. */
};

struct call {
    struct location location;
    const struct name *callee;
    bool inlined, called; /* In any instance. */
};

/* Sites in one block run equally often. */
struct membership {
    struct block_id block;
    struct location location;
};

struct outline {
    const struct name *name;
    uint64_t checksum;
    ARRAY(struct site) sites; /* Once finalized, by location. Every call has one. */
    ARRAY(struct call) calls; /* Once finalized, by location and callee. */
    bool settled;

    /* Of a profile. */
    uint64_t samples;
    const struct outline *detail; /* The old binary's, with these counts; or NULL. */

    /* Of a binary. */
    ARRAY(struct membership) memberships;
    uint32_t first_line;
    bool has_body; /* Otherwise only inlined copies were seen, which may each lack a part. */
};

struct call_list {
    const struct call *items;
    size_t count;
};

void outline_deinit(struct outline *outline);

void outline_add_site(struct outline *outline, struct site site);
void outline_add_call(struct outline *outline, struct call call);
void outline_settle(struct outline *outline);

/* These return NULL if there is none. */
struct site *outline_site(const struct outline *outline, struct location location);
const struct call *outline_call(const struct outline *outline, struct location location,
                                const struct name *callee);

/* The calls at locations from `first` to `last`, both included. */
struct call_list outline_calls_between(const struct outline *outline, struct location first,
                                       struct location last);

static inline struct call_list outline_calls_at(const struct outline *outline,
                                                struct location location)
{
    return outline_calls_between(outline, location, location);
}

static inline struct call_list outline_calls_in_line(const struct outline *outline, uint32_t offset)
{
    return outline_calls_between(outline, (struct location){offset, 0},
                                 (struct location){offset, UINT32_MAX});
}

/* The most that is known of a profile's function. */
static inline const struct outline *outline_fullest(const struct outline *outline)
{
    return outline->detail ? outline->detail : outline;
}

#endif
