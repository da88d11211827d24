/* Merges neighbouring records of input that sort(1) has ordered, in constant memory. */
#ifndef FILTERS_AGGREGATE_SORTED_H
#define FILTERS_AGGREGATE_SORTED_H

#include "common/stream/writer.h"
#include "filters/aggregate/merge.h"

void reduce_sorted(const char *path, bool fragment, struct weight weight, struct writer *writer);

#endif
