/* Decides which binaries are symbolized, and into what kind of profile. */
#ifndef FILTERS_SYMBOLIZE_CHOICE_H
#define FILTERS_SYMBOLIZE_CHOICE_H

#include "filters/symbolize/intake.h"

/* Sets the placement of each recorded binary, and returns PROFILE_PROBES and
 * PROFILE_FLOW_SENSITIVE as they apply. Fails if no binary can give a profile. */
unsigned choose_binaries(struct intake *intake, const struct keys *keys, bool probes_allowed,
                         bool lists_symbols);

#endif
