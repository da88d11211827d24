/* Debug information is read lazily, so damage may show only in the middle of counting. A binary
 * that was merely found must not fail the run, and so is tried out before anything is counted. */
#ifndef FILTERS_SYMBOLIZE_PREFLIGHT_H
#define FILTERS_SYMBOLIZE_PREFLIGHT_H

#include "common/addresses/address_counts.h"

struct preflight_needs {
    bool probes;    /* Rather than lines. */
    bool all_names; /* Also of functions without samples. */
};

/* Reads what the profile will need from each placed binary, through binary_set_try. */
void preflight_binaries(const struct address_counts *input, const struct keys *keys,
                        struct preflight_needs needs);

#endif
