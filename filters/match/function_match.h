/* How one function of the profile carries over to one of the new binary. It holds for every
 * instance of the function, in any context and inlined anywhere. */
#ifndef FILTERS_MATCH_FUNCTION_MATCH_H
#define FILTERS_MATCH_FUNCTION_MATCH_H

#include "common/base/count.h"
#include "filters/match/call_sites.h"
#include "filters/match/new_locations.h"

enum match_state {
    MATCH_UNMOVED, /* Its name or those of its callees may still have changed. */
    MATCH_REPAIRED,
    MATCH_BEYOND_REPAIR,
    MATCH_GONE,
    MATCH_FOREIGN, /* Not this binary's: passed on as it is. */
};

struct function_match {
    enum match_state state;
    const struct anchors *old;
    const struct name *name; /* In the new binary; NULL if it has none. */
    uint64_t checksum;       /* Likewise. */
    struct location_map locations;
    struct mapped_call *calls; /* One for each of the old calls. */
    struct new_locations new_locations;
};

struct matcher {
    struct function_map *map; /* Borrowed. */
    struct table table;
};

/* Renamed functions must have been found. Decides which of the remaining ones are gone. */
void matcher_init(struct matcher *matcher, struct function_map *map);
void matcher_deinit(struct matcher *matcher);

/* For a version of a profiled function. `new_name` is NULL if the new binary has none. */
NEVER_NULL const struct function_match *
matcher_pair(struct matcher *matcher, const struct anchors *old, const struct name *new_name);

/* The rest takes names and locations as the profile has them. */

/* `new_name` is a callee from match_call, or NULL for the function's usual one. */
NEVER_NULL const struct function_match *matcher_find(struct matcher *matcher,
                                                     const struct name *name, uint64_t checksum,
                                                     const struct name *new_name);

struct mapped_location match_location(const struct matcher *matcher,
                                      const struct function_match *match, struct location location);
struct mapped_call match_call(const struct matcher *matcher, const struct function_match *match,
                              struct location location, const struct name *callee);

/* Whether the function's own counts have a place in the new binary. */
static inline bool match_holds(const struct function_match *match)
{
    return match->state == MATCH_UNMOVED || match->state == MATCH_REPAIRED;
}

/* A total is in other units than line counts, except with probes. To move or drop a line, the
 * function profile's own part of the total is divided among its lines in proportion. */
struct own_total {
    uint64_t own;   /* The total without the inlinees'. */
    uint64_t lines; /* The sum of the line counts. */
};

static inline struct own_total own_total_of(const struct function_samples *samples)
{
    struct own_total own = {samples->total, 0};

    ARRAY_EACH(inlinee, &samples->inlinees)
        own.own = count_subtract(own.own, (*inlinee)->total);
    ARRAY_EACH(line, &samples->lines)
        own.lines = count_add(own.lines, line->count);
    return own;
}

/* The part of the total that goes with line counts of this sum. */
static inline uint64_t share_of(struct own_total own, uint64_t counts)
{
    return own.lines ? count_scale(counts, own.own, own.lines) : counts;
}

#endif
