/* Flows as `range` and `branch` records. */
#ifndef FILTERS_IP2RANGES_WRITE_FLOWS_H
#define FILTERS_IP2RANGES_WRITE_FLOWS_H

#include "filters/ip2ranges/contexts.h"

/* Counts are scaled so that each sample stands for this many executed instructions: enough for the
 * blocks around a lone sample to differ after rounding. */
enum { INSTRUCTIONS_PER_SAMPLE = 1000 };

void write_flows(const struct sampled_binary *sampled, const struct instances *instances,
                 struct keys *keys, struct writer *writer);

#endif
