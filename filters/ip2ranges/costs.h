/* How many samples each instruction can be expected to draw. */
#ifndef FILTERS_IP2RANGES_COSTS_H
#define FILTERS_IP2RANGES_COSTS_H

#include "filters/ip2ranges/call_graph.h"

/* Sets the cost of each instruction, and whether it may stall. */
void estimate_costs(struct flow_function *flow_function);

#endif
