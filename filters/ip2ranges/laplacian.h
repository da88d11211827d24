/* Solves for the potentials in a network of conductances, by eliminating the node with the fewest
 * neighbours first. Control-flow graphs are nearly trees, so this takes about linear time. The
 * order is found once, and serves any number of solutions. */
#ifndef FILTERS_IP2RANGES_LAPLACIAN_H
#define FILTERS_IP2RANGES_LAPLACIAN_H

#include "common/base/array.h"

/* The node whose potential is 0. */
enum { GROUND = 0 };

struct laplacian_link {
    uint32_t a, b;
};

struct neighbour {
    uint32_t node, slot;
};

struct pivot {
    uint32_t node, degree;
};

struct laplacian {
    size_t node_count, link_count;
    /* Conductances are summed in slots: one for each node's link to the ground, and then one for
     * each pair of neighbours. */
    size_t slot_count;
    uint32_t *slot_of_link;
    ARRAY(struct pivot) pivots;         /* In order of elimination. */
    ARRAY(struct neighbour) neighbours; /* Each pivot's in turn. */
    ARRAY(uint32_t) fills;              /* The slot for each pair of those. */
};

/* A link joins two different nodes. */
void laplacian_init(struct laplacian *system, size_t node_count, const struct laplacian_link *links,
                    size_t link_count);
void laplacian_deinit(struct laplacian *system);

/* Replaces the current that enters at each node with the node's potential. For a graph so tangled
 * that this would take cubic time, the result is only a step towards the solution. */
void laplacian_solve(const struct laplacian *system, const double *conductances, double *values);

#endif
