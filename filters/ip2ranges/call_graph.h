/* The sampled functions of one binary, and the calls among them. */
#ifndef FILTERS_IP2RANGES_CALL_GRAPH_H
#define FILTERS_IP2RANGES_CALL_GRAPH_H

#include "common/code/frame_analysis.h"
#include "filters/ip2ranges/network.h"

/* An instruction, as a place where samples land. */
struct instruction_samples {
    double samples;
    double cost;    /* How many of them to expect for each unit of flow. */
    bool may_stall; /* The instruction before it can take hundreds of times as long as usual. */
};

struct flow_function {
    struct cfg cfg;
    struct network network;
    struct instruction_samples *by_instruction; /* By instruction. */
    double samples;
    const struct frame_analysis *analysis; /* NULL until a stack needs it. */
    size_t first_call, call_count;

    struct circulation total; /* Over all contexts. */
    double called;            /* The flow of the calls to it. */
    struct gradient mismatch; /* How `called` is drawn towards the flow of the entry. */
    double seen;              /* The samples whose stacks show a call to it. */
};

/* A call or tail call. An indirect call has one for each callee that stacks show. */
struct call_edge {
    struct flow_function *caller, *callee;
    uint32_t position; /* Among the caller's instructions. */
    uint32_t arc;      /* The caller's arc that holds it. */
    double share;      /* Of that arc's flow: 1 for a direct call. */
    /* For an indirect call, the samples whose stacks show it with this callee, and with any. */
    double seen, seen_at_site;
};

struct call_graph {
    struct cfg_builder builder;
    struct flow_function **by_function;      /* NULL for a function that was never seen. */
    ARRAY(struct flow_function *) functions; /* Owned. */
    ARRAY(struct call_edge) calls;
    struct arena analyses;
};

void call_graph_init(struct call_graph *graph, struct binary *binary);
void call_graph_deinit(struct call_graph *graph);

/* Adds the function if it is new. It must have an instruction. */
struct flow_function *call_graph_function(struct call_graph *graph, struct function *function);

/* After the last function: sorts them by address, and finds their direct calls. */
void call_graph_link(struct call_graph *graph);

/* After adding calls: puts them in order of caller, position and callee. */
void call_graph_sort_calls(struct call_graph *graph);

struct call_edge_list {
    struct call_edge *items;
    size_t count;
};

static inline struct call_edge_list calls_from(const struct call_graph *graph,
                                               const struct flow_function *caller)
{
    return (struct call_edge_list){
        caller->call_count ? &graph->calls.items[caller->first_call] : NULL, caller->call_count};
}

static inline const struct instruction *call_instruction(const struct call_edge *call)
{
    return &call->caller->cfg.instructions.items[call->position];
}

static inline double entry_flow(const struct flow_function *flow_function)
{
    return flow_function->total.flows[flow_function->network.entry_arc];
}

#endif
