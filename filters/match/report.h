/* Prints how stale a profile is. match(1) describes both forms. */
#ifndef FILTERS_MATCH_REPORT_H
#define FILTERS_MATCH_REPORT_H

#include "common/base/output.h"
#include "filters/match/staleness.h"

void report_for_people(struct output *output, const struct staleness *staleness, bool probes);
void report_for_scripts(struct output *output, const struct staleness *staleness);

#endif
