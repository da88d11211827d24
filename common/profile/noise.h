/* The verdict on whether a profile rests on enough samples. Every program gives this one. */
#ifndef COMMON_PROFILE_NOISE_H
#define COMMON_PROFILE_NOISE_H

#include "common/profile/line_pool.h"
#include "common/profile/sampling.h"

struct noise {
    /* Of the counts, that another recording of the same run would have elsewhere. */
    double share;
    double longer; /* How many times as long to record; at most 1 if there are enough samples. */
    /* If it is not known, as for a compiler's file, the other two are only lower bounds. */
    struct sampling_summary sampling;
    double counts; /* The sum of the pooled lines. */
};

/* Of a finalized profile, with the sampling of its stream. */
struct noise profile_noise(const struct profile *profile, const struct sampling *sampling);
struct noise line_pool_noise(struct line_pool *pool, const struct sampling *sampling);

/* The caller frees these sentences. The first is on too few samples and the remedy, or NULL if that
 * cannot be said. The second gives the share, and what it rests on. */
char *noise_advice(struct noise noise);
NEVER_NULL char *noise_description(struct noise noise);

#endif
