/* Counts how stale a profile was, and how much of it matching recovered. Samples are in the units
 * of the profile's totals, and are counted on the nested profile. */
#ifndef FILTERS_MATCH_STALENESS_H
#define FILTERS_MATCH_STALENESS_H

#include "filters/match/function_match.h"

/* Some functions or call sites, and the samples behind them. */
struct staleness_amount {
    uint64_t items, samples;
};

struct call_site_counts {
    struct staleness_amount all, mismatched, recovered;
};

struct function_staleness {
    const struct name *key;             /* The old name, in the function map's keys. */
    const struct function_match *match; /* Of its heaviest version. */
    bool top_level, checksum_mismatch;
    uint64_t samples; /* Its own, in all instances. */
    /* What a compiler would not find because of it, with the inlinees that it takes along. */
    uint64_t stale;
    uint64_t lost, promoted; /* Of its own samples, after matching. */
    struct call_site_counts call_sites;
};

struct staleness {
    struct table functions; /* Of this binary, worst first. */
    struct staleness_amount all, stale, recovered, lost, foreign;
    /* As clang counts: top-level functions that kept their name, and the totals of the outermost
     * function profiles with another checksum. */
    struct staleness_amount checked, checksum_mismatch;
    struct staleness_amount checksum_repaired;
    struct staleness_amount renamed, repaired, beyond_repair, gone,
        promoted;                      /* With their own samples. */
    struct staleness_amount estimated; /* Left to the caller. */
    struct call_site_counts call_sites;
};

void staleness_init(struct staleness *staleness, struct matcher *matcher);
void staleness_deinit(struct staleness *staleness);

static inline bool function_is_renamed(const struct function_staleness *function)
{
    return function->match->name && function->match->name != function->key;
}

static inline bool function_is_fresh(const struct function_staleness *function)
{
    return function->match->state == MATCH_UNMOVED && !function_is_renamed(function) &&
           !function->stale && !function->checksum_mismatch &&
           !function->call_sites.mismatched.items;
}

#endif
