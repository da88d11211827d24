/* Flows as `range` and `branch` records. */
#ifndef FILTERS_IP2RANGES_RECORDS_H
#define FILTERS_IP2RANGES_RECORDS_H

#include "filters/ip2ranges/contexts.h"

/* Counts are scaled so that each sample stands for this many executed instructions: enough for the
 * blocks around a lone sample to differ after rounding. */
enum { INSTRUCTIONS_PER_SAMPLE = 1000 };

void write_flows(const struct subject *subject, const struct instances *instances,
                 struct keys *keys, struct writer *writer);

#endif
