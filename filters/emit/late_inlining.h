/* Before GCC 16, the counts of an inlinee are lost unless the compiler has inlined it again by the
 * time that it applies the profile, which is before most inlining. */
#ifndef FILTERS_EMIT_LATE_INLINING_H
#define FILTERS_EMIT_LATE_INLINING_H

#include "common/profile/profile.h"

/* Also gives each inlinee's counts as those of a call: to the line of the call, and to the
 * function's own profile. The profile must be finalized, and stays so. */
void allow_for_late_inlining(struct profile *profile);

#endif
