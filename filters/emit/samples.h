/* Writes a sample profile in the format asked for. */
#ifndef FILTERS_EMIT_SAMPLES_H
#define FILTERS_EMIT_SAMPLES_H

#include "common/base/output.h"
#include "common/profile/profile.h"
#include "filters/emit/settings.h"

/* Changes the settled profile to fit the format, and says what that costs. Fails if a compiler
 * would misread it. */
void emit_samples(struct profile *profile, const struct settings *settings, struct output *output);

#endif
