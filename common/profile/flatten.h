/* The same samples in another layout. Each function fills `out`, an empty profile with the same
 * keys, from a finalized profile, and finalizes it. */
#ifndef COMMON_PROFILE_FLATTEN_H
#define COMMON_PROFILE_FLATTEN_H

#include "common/profile/profile.h"

/* One function profile for each function: no contexts and no inlinees. A head is the sum of the
 * measured heads and, for each inlined instance, its entry estimate. */
void profile_flatten(struct profile *out, const struct profile *in);

/* Adds contexts together by function, and keeps inlinees. */
void profile_merge_contexts(struct profile *out, const struct profile *in);

/* Makes each inlinee a context, which leaves a call behind in its parent. */
void profile_unnest(struct profile *out, const struct profile *in);

/* Makes each context an inlinee of its caller's function profile; one whose caller has none joins
 * its function's base profile. With `copy_to_base`, a nested one joins that profile as well. */
void profile_nest(struct profile *out, const struct profile *in, bool copy_to_base);

#endif
