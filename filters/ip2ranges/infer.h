/* The likeliest flows through all of a program's functions, given their samples. */
#ifndef FILTERS_IP2RANGES_INFER_H
#define FILTERS_IP2RANGES_INFER_H

#include "filters/ip2ranges/call_graph.h"

/* Sets each function's `total` and `called`, and the share of each indirect call. A flow of 1 draws
 * about one sample to each simple instruction. */
void infer_flows(struct call_graph *graph);

#endif
