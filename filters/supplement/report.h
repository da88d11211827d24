/* Tells what supplement changed, what it could not, and why. */
#ifndef FILTERS_SUPPLEMENT_REPORT_H
#define FILTERS_SUPPLEMENT_REPORT_H

#include "common/base/output.h"
#include "filters/supplement/changes.h"

/* The most sampled changes and a summary, on standard error. */
void report_briefly(const struct changes *changes, const struct supplement_thresholds *thresholds,
                    struct keys *keys);

/* A line of tab-separated fields for every change. */
void report_fully(const struct changes *changes, const struct supplement_thresholds *thresholds,
                  struct output *output);

#endif
