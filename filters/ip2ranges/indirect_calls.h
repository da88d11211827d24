/* Whom indirect calls call, by the stacks. */
#ifndef FILTERS_IP2RANGES_INDIRECT_CALLS_H
#define FILTERS_IP2RANGES_INDIRECT_CALLS_H

#include "filters/ip2ranges/sampled_binary.h"

/* Adds the indirect calls to the binary's call graph. */
void find_targets(struct sampled_binary *sampled);

#endif
