/* A function's control flow as a circulation: what enters a node leaves it. The flows are moved
 * towards the likeliest ones by Newton steps, for which the caller says how the evidence bears on
 * each arc. Flows stay above zero.
 *
 * Arc i is block i. The others are edges, ways in from the outside, and ways out. Jumps that share
 * a list of successors meet in one hub, so an interpreter's arcs do not grow as a square. */
#ifndef FILTERS_IP2RANGES_NETWORK_H
#define FILTERS_IP2RANGES_NETWORK_H

#include "common/code/cfg.h"
#include "filters/ip2ranges/laplacian.h"

enum { OUTSIDE = GROUND };

enum arc_kind {
    ARC_BLOCK,
    ARC_ENTRY,
    ARC_STRAY, /* From the outside to an orphan, such as a landing pad. */
    ARC_FALL,
    ARC_TAKEN,
    ARC_TO_HUB,
    ARC_FROM_HUB,
    ARC_EXIT,
};

struct arc {
    uint32_t from, to; /* Nodes. */
    enum arc_kind kind;
};

struct network {
    const struct cfg *cfg;  /* Borrowed. */
    ARRAY(struct arc) arcs; /* Those that leave one node lie together. */
    size_t node_count;
    uint32_t entry_arc;
    struct laplacian laplacian;
};

/* One solution. A network can have many. */
struct circulation {
    double *flows;      /* By arc. */
    double *potentials; /* By node. */
    double least;       /* No flow falls below this. */
};

/* The log-likelihood's derivative by the logarithm of an arc's flow, and how quickly that falls. */
struct gradient {
    double slope, curvature;
};

static inline uint32_t node_before(size_t block)
{
    return (uint32_t)(1 + 2 * block);
}

static inline uint32_t node_after(size_t block)
{
    return (uint32_t)(2 + 2 * block);
}

/* For a node that is neither a hub nor the outside. */
static inline uint32_t block_of_node(uint32_t node)
{
    return (node - 1) / 2;
}

void network_init(struct network *network, const struct cfg *cfg);
void network_deinit(struct network *network);

/* Every arc starts with the same flow, which need not be conserved. */
void circulation_init(struct circulation *circulation, const struct network *network, double flow);
void circulation_deinit(struct circulation *circulation);

/* Takes one gradient for each arc, with a curvature above zero. */
void circulation_step(struct circulation *circulation, const struct network *network,
                      const struct gradient *gradients);

#endif
