/* A function's blocks, as the compiler knows them, with the counts of a recording. */
#ifndef FILTERS_LAYOUT_BLOCK_GRAPH_H
#define FILTERS_LAYOUT_BLOCK_GRAPH_H

#include "common/elf/bb_addr_map.h"
#include "filters/layout/chains.h"
#include "filters/layout/code_counts.h"

struct block_graph {
    bb_entry_array blocks; /* All of them, by address. */
    /* Its nodes are the entry block and then the others that ran. It is as ext_tsp.h wants it. */
    struct layout_graph graph;
    number_array block_of_node;
    number_array node_of_block; /* NO_NODE for a block that did not run. */
};

#define NO_NODE UINT32_MAX

/* False, with nothing to release, if the map lacks the function. */
bool block_graph_build(struct block_graph *graph, const struct bb_addr_map *map,
                       const struct code_counts *counts, struct function *function);
void block_graph_deinit(struct block_graph *graph);

#endif
