/* Applies the matches to the profile as it is laid out, with its inlinees and contexts. */
#ifndef FILTERS_MATCH_REWRITE_H
#define FILTERS_MATCH_REWRITE_H

#include "filters/match/new_code.h"

/* Fills `out`, an empty profile with the same keys as the old profile, and finalizes it. */
void rewrite_profile(struct profile *out, struct matcher *matcher, const struct new_code *new_code);

#endif
