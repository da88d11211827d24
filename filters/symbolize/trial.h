/* Debug information is read lazily, so damage may show only in the middle of counting. A binary
 * that was merely found must not fail the run, and so is tried out before anything is counted. */
#ifndef FILTERS_SYMBOLIZE_TRIAL_H
#define FILTERS_SYMBOLIZE_TRIAL_H

#include "filters/symbolize/intake.h"

struct needs {
    bool probes;    /* Rather than lines. */
    bool all_names; /* Also of functions without samples. */
};

/* Reads what the profile will need from each placed binary, through binary_set_try. */
void try_out_binaries(const struct intake *intake, const struct keys *keys, struct needs needs);

#endif
