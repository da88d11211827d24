#include "filters/layout/ext_tsp.h"

/* The model's parameters. */
static const double CONDITIONAL_FALL_THROUGH = 1.0, UNCONDITIONAL_FALL_THROUGH = 1.05, JUMP = 0.1;
enum { FORWARD_REACH = 1024, BACKWARD_REACH = 640 };

/* These bound the time that one function takes. */
enum { MOST_BLOCKS_IN_CHAIN = 2048, MOST_EDGES_TO_CUT = 1024, MOST_LINKS_TO_CUT = 256 };
enum { MOST_CUTS = 32 };

/* An indirect jump is taken even if its target comes next. */
static bool falls_through(const struct graph_edge *edge, uint64_t from, uint64_t to)
{
    return from + edge->offset == to && edge->kind != EDGE_INDIRECT;
}

static double edge_score(const struct graph_edge *edge, uint64_t from, uint64_t to)
{
    uint64_t end = from + edge->offset;
    double distance =
        to >= end ? (double)(to - end) / FORWARD_REACH : (double)(end - to) / BACKWARD_REACH;

    if (!falls_through(edge, from, to))
        return distance < 1 ? edge->count * JUMP * (1 - distance) : 0;
    return edge->count *
           (edge->kind == EDGE_CONDITIONAL ? CONDITIONAL_FALL_THROUGH : UNCONDITIONAL_FALL_THROUGH);
}

struct block_order_quality ext_tsp_measure(const struct layout_graph *graph,
                                           const uint64_t *addresses)
{
    struct block_order_quality quality = {0};

    ARRAY_EACH(edge, &graph->edges) {
        quality.score += edge_score(edge, addresses[edge->from], addresses[edge->to]);
        if (!falls_through(edge, addresses[edge->from], addresses[edge->to]))
            quality.taken_branches += edge->count;
    }
    return quality;
}

static double merged_score(const struct merged_offsets *offsets, const number_array *edges)
{
    double score = 0;

    ARRAY_EACH(number, edges) {
        const struct graph_edge *edge = &offsets->chains->graph->edges.items[*number];

        score +=
            edge_score(edge, merged_offset(offsets, edge->from), merged_offset(offsets, edge->to));
    }
    return score;
}

/* The search for the best merge of two chains. */
struct merge_search {
    const struct chains *chains;
    const number_array *edges;
    struct chain_merge best;
};

static bool keeps_entry_first(const struct chains *chains, const struct chain_merge *merge)
{
    uint32_t entry_chain = chains->members[0].chain;

    if (entry_chain == merge->x)
        return merge->order[0] == X_HEAD;
    return entry_chain != merge->y || merge->order[0] == Y_WHOLE;
}

/* `uncut_score` is that of the edges within X, which only a cut changes. */
static void try_merge(struct merge_search *search, struct chain_merge merge, double uncut_score)
{
    const struct chain *x = &search->chains->items[merge.x];

    if (!keeps_entry_first(search->chains, &merge))
        return;
    struct merged_offsets offsets = merged_offsets_of(search->chains, &merge);
    merge.gain = merged_score(&offsets, search->edges);
    if (merge.cut < x->nodes.count && merge.gain > search->best.gain)
        merge.gain += merged_score(&offsets, &x->inner_edges) - uncut_score;
    if (merge.gain > search->best.gain)
        search->best = merge;
}

static void try_cut(struct merge_search *search, struct chain_merge merge, double uncut_score)
{
    static const enum chain_piece orders[][PIECE_COUNT] = {{X_HEAD, Y_WHOLE, X_TAIL},
                                                           {Y_WHOLE, X_TAIL, X_HEAD},
                                                           {X_TAIL, X_HEAD, Y_WHOLE},
                                                           {X_TAIL, Y_WHOLE, X_HEAD}};

    if (merge.cut == 0 || merge.cut == search->chains->items[merge.x].nodes.count)
        return;
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        for (size_t piece = 0; piece < PIECE_COUNT; piece++)
            merge.order[piece] = orders[i][piece];
        try_merge(search, merge, uncut_score);
    }
}

/* A cut can only make a new fall-through where an edge to Y leaves X, or one from Y enters it. */
static void try_merges(struct merge_search *search, uint32_t x, uint32_t y)
{
    const struct chains *chains = search->chains;
    const struct chain *chain = &chains->items[x];
    struct chain_merge merge = x_then_y(chains, x, y);

    try_merge(search, merge, 0);
    if (chain->inner_edges.count > MOST_EDGES_TO_CUT || chain->links.count > MOST_LINKS_TO_CUT)
        return;
    struct merged_offsets uncut = merged_offsets_of(chains, &merge);
    double uncut_score = merged_score(&uncut, &chain->inner_edges);
    for (size_t i = 0; i < MIN(search->edges->count, MOST_CUTS); i++) {
        const struct graph_edge *edge = &chains->graph->edges.items[search->edges->items[i]];
        const struct chain_member *from = &chains->members[edge->from];

        merge.cut = from->chain == x ? from->position + 1 : chains->members[edge->to].position;
        try_cut(search, merge, uncut_score);
    }
}

static struct chain_merge best_merge(const struct chains *chains, uint32_t a, uint32_t b,
                                     const number_array *edges)
{
    struct merge_search search = {chains, .edges = edges};

    if (chains->items[a].nodes.count + chains->items[b].nodes.count <= MOST_BLOCKS_IN_CHAIN) {
        try_merges(&search, a, b);
        try_merges(&search, b, a);
    }
    return search.best;
}

number_array ext_tsp_order(const struct layout_graph *graph)
{
    return order_by_chains(graph, best_merge, true);
}
