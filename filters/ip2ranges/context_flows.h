/* Divides a function's flows among its instances. */
#ifndef FILTERS_IP2RANGES_CONTEXT_FLOWS_H
#define FILTERS_IP2RANGES_CONTEXT_FLOWS_H

#include "filters/ip2ranges/contexts.h"

struct context_flow {
    const struct instance *instance;
    double share; /* Of the function's samples. */
    struct circulation circulation;
};

typedef ARRAY(struct context_flow) context_flow_array;

/* On every arc, the context flows add up to the function's total. */
void context_flows_init(context_flow_array *context_flows, const struct instances *instances,
                        const struct flow_function *flow_function);
void context_flows_deinit(context_flow_array *context_flows);

#endif
