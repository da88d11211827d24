/* --threshold: the least that a figure may be. */
#ifndef FILTERS_OVERLAP_THRESHOLDS_H
#define FILTERS_OVERLAP_THRESHOLDS_H

#include "filters/overlap/report.h"

struct threshold {
    struct text metric; /* Empty for the main one. */
    double least;
};

/* Reads [METRIC=]FRACTION or [METRIC=]PERCENTAGE%; anything else is wrong usage. */
struct threshold threshold_parse(const char *argument);

/* Says so if it is not met. */
bool threshold_is_met(struct threshold threshold, const struct overlap_report *report);

#endif
