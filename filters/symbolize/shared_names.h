/* Functions of one name share one profile. These checks say when that mixes different code. */
#ifndef FILTERS_SYMBOLIZE_SHARED_NAMES_H
#define FILTERS_SYMBOLIZE_SHARED_NAMES_H

#include "filters/symbolize/scopes.h"

/* Warns of sampled functions that share their name with another one. */
void report_shared_names(const struct resolved_counts *counts, struct scope_cache *scope_cache);

/* Fails if two of the binaries are different releases of one program, whose lines must not be added
 * up. Probes have checksums to keep them apart. */
void refuse_mixed_builds(const struct resolved_counts *counts, bool with_probes);

#endif
