/* Orders a function's blocks by the Ext-TSP model (Newell and Pupyrev, "Improved Basic Block
 * Reordering", 2020), in which a fall-through scores most and a short jump a little. An edge's
 * offset is the size of the block that it leaves. */
#ifndef FILTERS_LAYOUT_EXT_TSP_H
#define FILTERS_LAYOUT_EXT_TSP_H

#include "filters/layout/chains.h"

/* Node 0 is the entry block, and stays first. The caller releases the array. */
number_array ext_tsp_order(const struct layout_graph *graph);

struct block_order_quality {
    double score, taken_branches;
};

/* For blocks that start at these addresses. */
struct block_order_quality ext_tsp_measure(const struct layout_graph *graph,
                                           const uint64_t *addresses);

#endif
