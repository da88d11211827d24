/* The basic-block sections profile, version 1, with which clang lays out blocks as Propeller does.
 * A function gets one cluster, of the blocks that ran; clang moves the rest to a part named f.cold.
 */
#ifndef FILTERS_LAYOUT_CLUSTERS_H
#define FILTERS_LAYOUT_CLUSTERS_H

#include "common/base/output.h"
#include "common/elf/bb_addr_map.h"
#include "filters/layout/code_counts.h"
#include "filters/layout/ext_tsp.h"

struct cluster_totals {
    struct block_order_quality before, after;
};

/* Fails, naming the flag to add, if the binary has no map. */
void open_map_for_clusters(struct bb_addr_map *map, struct binary *binary);

/* `symbol_order` may be NULL. */
struct cluster_totals write_clusters(struct output *output, struct output *symbol_order,
                                     const struct bb_addr_map *map,
                                     const struct code_counts *counts);

#endif
