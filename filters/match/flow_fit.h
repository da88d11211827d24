/* Counts for the blocks of a graph, of which only some are known. The others follow from the
 * conservation of flow where that decides, and from guesses about branches where it does not. */
#ifndef FILTERS_MATCH_FLOW_FIT_H
#define FILTERS_MATCH_FLOW_FIT_H

#include "common/base/array.h"

/* The end of an edge that enters or leaves the graph. */
enum { FLOW_OUTSIDE = INT32_MAX };

struct flow_node {
    double count; /* Given if `known`, and otherwise the result. */
    bool known;
    double bound;  /* The most that it can be. */
    double weight; /* From 0 to 1: how readily a path goes through it. */
    bool in_loop;  /* A result: it lies on a cycle, or between two. */
};

struct flow_edge {
    uint32_t from, to;
    double odds; /* Against the other edges of `from`. From outside, a first guess at its flow. */
    double flow; /* The result. */
};

struct flow_graph {
    ARRAY(struct flow_node) nodes;
    ARRAY(struct flow_edge) edges;
};

void flow_graph_fit(struct flow_graph *graph);
void flow_graph_deinit(struct flow_graph *graph);

#endif
