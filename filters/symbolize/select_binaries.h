/* Decides which binaries are symbolized, and into what kind of profile. */
#ifndef FILTERS_SYMBOLIZE_SELECT_BINARIES_H
#define FILTERS_SYMBOLIZE_SELECT_BINARIES_H

#include "common/addresses/address_counts.h"

struct selection {
    bool probes_allowed;
    bool lists_symbols;
    bool allows_missing; /* Most samples may lie in binaries that were not found. */
};

/* Sets the mapping of each recorded binary, and returns PROFILE_PROBES and
 * PROFILE_FLOW_SENSITIVE as they apply. Fails if no binary can give a profile. */
unsigned select_binaries(struct address_counts *input, const struct keys *keys,
                         struct selection selection);

#endif
