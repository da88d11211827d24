/* Carries calling contexts over to the new binary. */
#ifndef FILTERS_MATCH_CONTEXT_MAP_H
#define FILTERS_MATCH_CONTEXT_MAP_H

#include "filters/match/function_match.h"

/* A function as it is reached through a context. */
struct mapped_context {
    const struct context *callers; /* In the profile's keys; cut where a call has no place. */
    const struct name *new_name;   /* For matcher_find. */
    const struct name *stale_at;   /* The outermost caller that had to be changed, or NULL. */
};

struct context_map {
    struct matcher *matcher; /* Borrowed. */
    struct table cache;
    context_path pending;
};

void context_map_init(struct context_map *contexts, struct matcher *matcher);
void context_map_deinit(struct context_map *contexts);

/* For a top-level function profile. */
struct mapped_context context_map_find(struct context_map *contexts,
                                       const struct function_samples *samples);

#endif
