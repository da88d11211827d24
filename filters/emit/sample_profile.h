/* Writes a sample profile in the format asked for. */
#ifndef FILTERS_EMIT_SAMPLE_PROFILE_H
#define FILTERS_EMIT_SAMPLE_PROFILE_H

#include "common/base/output.h"
#include "common/profile/profile.h"
#include "filters/emit/options.h"

/* Changes the finalized profile to fit the format, and says what that costs. Fails if a compiler
 * would misread it. */
void emit_samples(struct profile *profile, const struct emit_options *settings,
                  struct output *output);

#endif
