/* Whether a profile rests on enough samples. */
#ifndef COMMON_PROFILE_NOISE_H
#define COMMON_PROFILE_NOISE_H

#include "common/profile/profile.h"

struct noise {
    double share;  /* Of the counts, that chance is expected to have put in the wrong place. */
    double longer; /* How many times as long to record; at most 1 if there are enough samples. */
};

/* Of a finalized profile. `samples` is the sum of its `symbolized` records, or 0 if unknown. */
struct noise profile_noise(const struct profile *profile, uint64_t samples);

/* One sentence on too few samples and the remedy, or NULL if there are enough. The caller frees it.
 */
char *noise_advice(struct noise noise, uint64_t samples);

#endif
