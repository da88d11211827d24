/* The three kinds of comparison. Each takes the finalized base and test, and fills the report. */
#ifndef FILTERS_OVERLAP_COMPARE_H
#define FILTERS_OVERLAP_COMPARE_H

#include "common/format/any_profile.h"
#include "filters/overlap/options.h"

/* Counter by counter, for two instrumentation profiles. */
void compare_counters(const struct any_profile pair[2], const struct overlap_options *settings,
                      struct overlap_report *report);

/* Location by location, for two sample profiles of one layout. */
void compare_samples(const struct any_profile pair[2], const struct overlap_options *settings,
                     struct overlap_report *report);

/* Function by function, for profiles whose locations do not correspond. */
void compare_functions(const struct any_profile pair[2], const struct overlap_options *settings,
                       struct overlap_report *report);

#endif
