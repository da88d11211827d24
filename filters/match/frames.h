/* Carries calling contexts over to the new binary. */
#ifndef FILTERS_MATCH_FRAMES_H
#define FILTERS_MATCH_FRAMES_H

#include "filters/match/pairing.h"

/* A function as it is reached through a context. */
struct arrival {
    const struct context *callers; /* In the profile's keys; cut where a call has no place. */
    const struct name *successor;  /* For pairing_for. */
    const struct name *stale_at;   /* The outermost caller that had to be changed, or NULL. */
};

struct frame_mapper {
    struct pairings *pairings; /* Borrowed. */
    struct table arrivals;
    context_path pending;
};

void frame_mapper_init(struct frame_mapper *mapper, struct pairings *pairings);
void frame_mapper_deinit(struct frame_mapper *mapper);

/* For a top-level function profile. */
struct arrival frame_mapper_arrival(struct frame_mapper *mapper,
                                    const struct function_samples *samples);

#endif
