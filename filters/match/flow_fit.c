/* Flow is first sent forward by the guesses. Iterative proportional fitting then scales the edges
 * of each block in turn, until they agree with the known counts and with each other. */
#include "filters/match/flow_fit.h"

#include <math.h>

enum { LOOK_AHEAD_SWEEPS = 6, FORWARD_SWEEPS = 24, FITTING_SWEEPS = 60 };
/* Scaling could never raise a flow of 0. */
static const double LEAST_FLOW = 1e-6;

typedef ARRAY(struct flow_edge *) edge_array;

struct node_edges {
    edge_array in, out;
};

static struct node_edges *list_edges(struct flow_graph *graph)
{
    struct node_edges *lists = xcalloc(graph->nodes.count, sizeof *lists);

    ARRAY_EACH(edge, &graph->edges) {
        edge->flow = edge->from == FLOW_OUTSIDE ? MAX(edge->odds, LEAST_FLOW) : LEAST_FLOW;
        if (edge->from != FLOW_OUTSIDE)
            array_push(&lists[edge->from].out, edge);
        if (edge->to != FLOW_OUTSIDE)
            array_push(&lists[edge->to].in, edge);
    }
    return lists;
}

static double flow_of(const edge_array *edges)
{
    double flow = 0;

    ARRAY_EACH(edge, edges)
        flow += (*edge)->flow;
    return flow;
}

static double odds_of(const edge_array *edges)
{
    double odds = 0;

    ARRAY_EACH(edge, edges)
        odds += (*edge)->odds;
    return odds;
}

/* An edge is as unlikely as the paths that it leads to. */
static void look_ahead(struct flow_graph *graph, const struct node_edges *lists)
{
    double *ahead = xcalloc(graph->nodes.count, sizeof *ahead);

    for (size_t i = 0; i < graph->nodes.count; i++)
        ahead[i] = graph->nodes.items[i].weight;
    for (int sweep = 0; sweep < LOOK_AHEAD_SWEEPS; sweep++)
        for (size_t i = graph->nodes.count; i-- > 0;) {
            double sum = 0;

            if (graph->nodes.items[i].known || !lists[i].out.count)
                continue;
            ARRAY_EACH(edge, &lists[i].out)
                sum += (*edge)->odds * ((*edge)->to == FLOW_OUTSIDE ? 1 : ahead[(*edge)->to]);
            ahead[i] = graph->nodes.items[i].weight * sum / odds_of(&lists[i].out);
        }
    ARRAY_EACH(edge, &graph->edges)
        if (edge->from != FLOW_OUTSIDE && edge->to != FLOW_OUTSIDE)
            edge->odds *= MAX(ahead[edge->to], LEAST_FLOW);
    free(ahead);
}

static void send_forward(struct flow_node *node, const struct node_edges *edges)
{
    double odds = odds_of(&edges->out);

    if (!node->known)
        node->count = MIN(flow_of(&edges->in), node->bound);
    ARRAY_EACH(edge, &edges->out)
        (*edge)->flow = MAX(node->count * (*edge)->odds / odds, LEAST_FLOW);
}

static void scale_to(const edge_array *edges, double count)
{
    double flow = flow_of(edges);

    ARRAY_EACH(edge, edges)
        (*edge)->flow = MAX((*edge)->flow * count / flow, LEAST_FLOW);
}

static void fit_node(struct flow_node *node, const struct node_edges *edges)
{
    if (!node->known)
        node->count = MIN(sqrt(flow_of(&edges->in) * flow_of(&edges->out)), node->bound);
    scale_to(&edges->in, node->count);
    scale_to(&edges->out, node->count);
}

static bool touches_loop(const struct flow_graph *graph, const edge_array *edges, bool incoming)
{
    ARRAY_EACH(edge, edges) {
        uint32_t other = incoming ? (*edge)->from : (*edge)->to;

        if (other != FLOW_OUTSIDE && graph->nodes.items[other].in_loop)
            return true;
    }
    return false;
}

/* Strips the nodes that nothing leads to or that lead nowhere, for as long as there are any. */
static void find_loops(struct flow_graph *graph, const struct node_edges *lists)
{
    ARRAY(uint32_t) pending = {0};

    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        graph->nodes.items[i].in_loop = true;
        array_push(&pending, i);
    }
    while (pending.count) {
        uint32_t i = pending.items[--pending.count];

        if (i == FLOW_OUTSIDE || !graph->nodes.items[i].in_loop ||
            (touches_loop(graph, &lists[i].in, true) && touches_loop(graph, &lists[i].out, false)))
            continue;
        graph->nodes.items[i].in_loop = false;
        ARRAY_EACH(edge, &lists[i].in)
            array_push(&pending, (*edge)->from);
        ARRAY_EACH(edge, &lists[i].out)
            array_push(&pending, (*edge)->to);
    }
    array_deinit(&pending);
}

void flow_graph_fit(struct flow_graph *graph)
{
    struct node_edges *lists = list_edges(graph);

    look_ahead(graph, lists);
    for (int sweep = 0; sweep < FORWARD_SWEEPS; sweep++)
        for (size_t i = 0; i < graph->nodes.count; i++)
            send_forward(&graph->nodes.items[i], &lists[i]);
    for (int sweep = 0; sweep < FITTING_SWEEPS; sweep++)
        for (size_t i = 0; i < graph->nodes.count; i++)
            fit_node(&graph->nodes.items[i], &lists[i]);
    find_loops(graph, lists);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        array_deinit(&lists[i].in);
        array_deinit(&lists[i].out);
    }
    free(lists);
}

void flow_graph_deinit(struct flow_graph *graph)
{
    array_deinit(&graph->nodes);
    array_deinit(&graph->edges);
}
