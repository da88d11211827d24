/* How many samples each instruction can be expected to draw. */
#ifndef FILTERS_IP2RANGES_COSTS_H
#define FILTERS_IP2RANGES_COSTS_H

#include "filters/ip2ranges/program.h"

/* Sets the cost of each site. */
void estimate_costs(struct routine *routine);

#endif
