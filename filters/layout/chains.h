/* Orders the nodes of a graph, which are blocks or functions, by merging chains of them greedily:
 * each node starts as a chain, and the two chains that gain most from it are joined, again and
 * again. What a merge gains is for the caller to say. */
#ifndef FILTERS_LAYOUT_CHAINS_H
#define FILTERS_LAYOUT_CHAINS_H

#include "common/base/array.h"

#include <stdint.h>

struct graph_node {
    uint64_t size; /* In bytes. */
    double weight; /* How much it ran. Chains end up sorted by weight for each byte. */
};

struct graph_edge {
    uint32_t from, to;
    uint64_t offset; /* Of the jump or call, in the node that it leaves. */
    double count;
    enum { EDGE_CONDITIONAL, EDGE_UNCONDITIONAL, EDGE_INDIRECT } kind; /* For jumps. */
};

struct layout_graph {
    ARRAY(struct graph_node) nodes;
    ARRAY(struct graph_edge) edges;
};

typedef ARRAY(uint32_t) number_array; /* Positions among the nodes, the edges or the like. */

struct chain {
    number_array nodes, inner_edges, links;
    uint64_t size;
    double weight;
};

/* Where a node lies now. */
struct chain_member {
    uint32_t chain, position;
    uint64_t offset;
};

/* A merge cuts chain X into a head and a tail, and arranges those with all of chain Y. */
enum chain_piece { X_HEAD, X_TAIL, Y_WHOLE, PIECE_COUNT };

struct chain_merge {
    uint32_t x, y;
    uint32_t cut; /* How many nodes the head has; at least one. */
    enum chain_piece order[PIECE_COUNT];
    double gain;
};

struct chains {
    const struct layout_graph *graph;
    struct chain *items; /* A chain has the number of a node. Those merged away are empty. */
    struct chain_member *members;
    double total_weight;
};

/* The best way to merge two chains, which these edges connect. Without a gain, they stay apart. */
typedef struct chain_merge best_merge_of(const struct chains *chains, uint32_t a, uint32_t b,
                                         const number_array *edges);

/* All nodes, in an array that the caller releases. If `pin_first`, the chain of node 0 comes first.
 */
number_array order_by_chains(const struct layout_graph *graph, best_merge_of *best_merge,
                             bool pin_first);

/* A merge in bytes: what to add to a node's offset, for each piece. */
struct merged_offsets {
    const struct chains *chains;
    uint32_t y, cut;
    uint64_t shifts[PIECE_COUNT];
};

struct merged_offsets merged_offsets_of(const struct chains *chains,
                                        const struct chain_merge *merge);

static inline uint64_t merged_offset(const struct merged_offsets *offsets, uint32_t node)
{
    const struct chain_member *member = &offsets->chains->members[node];
    enum chain_piece piece = member->position < offsets->cut ? X_HEAD : X_TAIL;

    return member->offset + offsets->shifts[member->chain == offsets->y ? Y_WHOLE : piece];
}

static inline struct chain_merge x_then_y(const struct chains *chains, uint32_t x, uint32_t y)
{
    return (struct chain_merge){x, y, (uint32_t)chains->items[x].nodes.count,
                                .order = {X_HEAD, X_TAIL, Y_WHOLE}};
}

void layout_graph_deinit(struct layout_graph *graph);

#endif
