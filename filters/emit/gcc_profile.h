/* Writes a sample profile for GCC. */
#ifndef FILTERS_EMIT_GCC_PROFILE_H
#define FILTERS_EMIT_GCC_PROFILE_H

#include "common/base/output.h"
#include "common/profile/profile.h"
#include "filters/emit/options.h"

/* Says what the format cannot carry, and fails if GCC could use none of the finalized profile. */
void emit_for_gcc(const struct profile *profile, const struct emit_options *settings,
                  struct output *output);

#endif
