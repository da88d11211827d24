/* What overlap is asked to compare and to list. */
#ifndef FILTERS_OVERLAP_OPTIONS_H
#define FILTERS_OVERLAP_OPTIONS_H

#include "common/base/cli.h"
#include "common/instrprof/instrprof.h"
#include "filters/overlap/report.h"

struct overlap_options {
    enum instrprof_selection selection;
    uint64_t top;

    /* These choose functions to list. */
    cli_strings patterns;
    uint64_t value_cutoff; /* UINT64_MAX for none. */
    double similar_below;
    bool unmatched;
};

/* Whether --function, --value-cutoff or --unmatched lists a function. */
bool is_listed(const struct overlap_options *settings, struct keys *keys, struct function_key key,
               uint64_t largest_in_test, bool matched);

#endif
