/* Divides a function's flows among its instances. */
#ifndef FILTERS_IP2RANGES_SPLIT_H
#define FILTERS_IP2RANGES_SPLIT_H

#include "filters/ip2ranges/contexts.h"

struct portion {
    const struct instance *instance;
    double share; /* Of the routine's samples. */
    struct circulation circulation;
};

typedef ARRAY(struct portion) portion_array;

/* On every arc, the portions add up to the routine's total. */
void portions_init(portion_array *portions, const struct instances *instances,
                   const struct routine *routine);
void portions_deinit(portion_array *portions);

#endif
