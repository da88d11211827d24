/* Writes a sample profile for GCC. */
#ifndef FILTERS_EMIT_FOR_GCC_H
#define FILTERS_EMIT_FOR_GCC_H

#include "common/base/output.h"
#include "common/profile/profile.h"

/* Says what the format cannot carry, and fails if GCC could use none of the settled profile. */
void emit_for_gcc(const struct profile *profile, unsigned release, struct output *output);

#endif
