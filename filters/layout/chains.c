#include "filters/layout/chains.h"

#include "common/base/heap.h"
#include "common/base/table.h"

/* Two chains with edges between them. It has no edges once they have been merged. */
struct chain_link {
    uint32_t ends[2];
    number_array edges;
    struct chain_merge best;
    double queued_gain; /* The most that the queue promises for it; 0 if it is not there. */
};

struct queued_link {
    double gain;
    uint32_t link;
};

struct chain_merger {
    struct chains chains;
    best_merge_of *best_merge;
    ARRAY(struct chain_link) links;
    ARRAY(struct queued_link) queue;
    struct chain_link **link_to; /* By chain: its link to the one being merged into. */
};

void layout_graph_deinit(struct layout_graph *graph)
{
    array_deinit(&graph->nodes);
    array_deinit(&graph->edges);
}

struct merged_offsets merged_offsets_of(const struct chains *chains,
                                        const struct chain_merge *merge)
{
    const struct chain *x = &chains->items[merge->x];
    uint64_t head =
        merge->cut < x->nodes.count ? chains->members[x->nodes.items[merge->cut]].offset : x->size;
    const uint64_t sizes[PIECE_COUNT] = {head, x->size - head, chains->items[merge->y].size};
    struct merged_offsets offsets = {chains, merge->y, merge->cut, .shifts[X_TAIL] = -head};
    uint64_t start = 0;

    for (size_t i = 0; i < PIECE_COUNT; i++) {
        offsets.shifts[merge->order[i]] += start;
        start += sizes[merge->order[i]];
    }
    return offsets;
}

static int greatest_gain_first(const void *left, const void *right)
{
    const struct queued_link *a = left, *b = right;

    return a->gain != b->gain ? COMPARE(b->gain, a->gain) : COMPARE(a->link, b->link);
}

/* A gain that has shrunk is queued again only when its old entry comes up. */
static void queue_link(struct chain_merger *merger, struct chain_link *link)
{
    if (link->best.gain <= link->queued_gain)
        return;
    struct queued_link entry = {link->best.gain, (uint32_t)(link - merger->links.items)};
    link->queued_gain = entry.gain;
    heap_push(&merger->queue, entry, greatest_gain_first);
}

static void judge_link(struct chain_merger *merger, struct chain_link *link)
{
    link->best = merger->best_merge(&merger->chains, link->ends[0], link->ends[1], &link->edges);
    queue_link(merger, link);
}

static void start_chains(struct chains *chains, const struct layout_graph *graph)
{
    *chains = (struct chains){graph, xcalloc(graph->nodes.count, sizeof *chains->items),
                              .members = xcalloc(graph->nodes.count, sizeof *chains->members)};
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.items[i];

        chains->items[i] = (struct chain){.size = node->size, .weight = node->weight};
        array_push(&chains->items[i].nodes, i);
        chains->members[i].chain = i;
        chains->total_weight += node->weight;
    }
}

static void start_links(struct chain_merger *merger)
{
    struct linked_pair {
        uint32_t key[2];
    };
    struct table pairs = TABLE_OF(struct linked_pair);
    const struct layout_graph *graph = merger->chains.graph;

    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const struct graph_edge *edge = &graph->edges.items[i];
        const uint32_t ends[] = {MIN(edge->from, edge->to), MAX(edge->from, edge->to)};

        /* No order changes what a node's edge to itself scores. */
        if (edge->from == edge->to)
            continue;
        const struct linked_pair *pair = table_insert(&pairs, ends);
        uint32_t number = (uint32_t)(pair - (const struct linked_pair *)pairs.entries);
        struct chain_link *link = array_slot(&merger->links, number);
        if (!link->edges.count) {
            *link = (struct chain_link){.ends = {ends[0], ends[1]}};
            array_push(&merger->chains.items[ends[0]].links, number);
            array_push(&merger->chains.items[ends[1]].links, number);
        }
        array_push(&link->edges, i);
    }
    table_deinit(&pairs);
}

static void move_numbers(number_array *into, number_array *from)
{
    ARRAY_EACH(number, from)
        array_push(into, *number);
    array_deinit(from);
}

static void merge_nodes(struct chains *chains, const struct chain_merge *merge)
{
    struct chain *x = &chains->items[merge->x], *y = &chains->items[merge->y];
    const uint32_t *starts[] = {x->nodes.items, x->nodes.items + merge->cut, y->nodes.items};
    const size_t counts[] = {merge->cut, x->nodes.count - merge->cut, y->nodes.count};
    number_array nodes = {0};

    x->size = 0;
    for (const enum chain_piece *piece = merge->order; piece < merge->order + PIECE_COUNT; piece++)
        for (const uint32_t *node = starts[*piece]; node < starts[*piece] + counts[*piece];
             node++) {
            chains->members[*node] =
                (struct chain_member){merge->x, (uint32_t)nodes.count, x->size};
            x->size += chains->graph->nodes.items[*node].size;
            array_push(&nodes, *node);
        }
    array_deinit(&x->nodes);
    array_deinit(&y->nodes);
    x->nodes = nodes;
    x->weight += y->weight;
    move_numbers(&x->inner_edges, &y->inner_edges);
}

/* Gives Y's links to X, joining those that lead to the same chain. */
static void merge_links(struct chain_merger *merger, uint32_t x, uint32_t y)
{
    struct chain *chain = &merger->chains.items[x];
    size_t kept = 0;

    move_numbers(&chain->links, &merger->chains.items[y].links);
    ARRAY_EACH(number, &chain->links) {
        struct chain_link *link = &merger->links.items[*number];
        uint32_t other = link->ends[link->ends[0] == x || link->ends[0] == y];

        if (!link->edges.count)
            continue;
        if (other == x || other == y) {
            move_numbers(&chain->inner_edges, &link->edges);
        } else if (merger->link_to[other]) {
            move_numbers(&merger->link_to[other]->edges, &link->edges);
        } else {
            link->ends[0] = x;
            link->ends[1] = other;
            merger->link_to[other] = link;
            chain->links.items[kept++] = *number;
        }
    }
    chain->links.count = kept;
    ARRAY_EACH(number, &chain->links) {
        merger->link_to[merger->links.items[*number].ends[1]] = NULL;
        judge_link(merger, &merger->links.items[*number]);
    }
}

static void merge_greedily(struct chain_merger *merger)
{
    ARRAY_EACH(link, &merger->links)
        judge_link(merger, link);
    while (merger->queue.count) {
        struct queued_link entry = heap_pop(&merger->queue, greatest_gain_first);
        struct chain_link *link = &merger->links.items[entry.link];
        struct chain_merge merge = link->best;

        if (!link->edges.count || entry.gain != link->queued_gain)
            continue;
        link->queued_gain = 0;
        if (merge.gain < entry.gain) {
            queue_link(merger, link);
        } else {
            merge_nodes(&merger->chains, &merge);
            merge_links(merger, merge.x, merge.y);
        }
    }
}

static int densest_first(const void *left, const void *right)
{
    const struct chain *a = left, *b = right;

    if (!a->nodes.count || !b->nodes.count)
        return COMPARE(b->nodes.count, a->nodes.count);
    int order = COMPARE(b->weight / (double)MAX(b->size, 1), a->weight / (double)MAX(a->size, 1));
    return order ? order : COMPARE(a->nodes.items[0], b->nodes.items[0]);
}

static number_array join_chains(struct chains *chains, bool pin_first)
{
    size_t count = chains->graph->nodes.count;
    number_array order = {0};

    if (pin_first && count)
        move_numbers(&order, &chains->items[chains->members[0].chain].nodes);
    qsort(chains->items, count, sizeof *chains->items, densest_first);
    for (struct chain *chain = chains->items; chain < chains->items + count; chain++) {
        move_numbers(&order, &chain->nodes);
        array_deinit(&chain->inner_edges);
        array_deinit(&chain->links);
    }
    return order;
}

number_array order_by_chains(const struct layout_graph *graph, best_merge_of *best_merge,
                             bool pin_first)
{
    struct chain_merger merger = {
        .best_merge = best_merge,
        .link_to = (struct chain_link **)xcalloc(graph->nodes.count, sizeof *merger.link_to)};

    start_chains(&merger.chains, graph);
    start_links(&merger);
    merge_greedily(&merger);
    number_array order = join_chains(&merger.chains, pin_first);
    ARRAY_EACH(link, &merger.links)
        array_deinit(&link->edges);
    array_deinit(&merger.links);
    array_deinit(&merger.queue);
    free((void *)merger.link_to);
    free(merger.chains.items);
    free(merger.chains.members);
    return order;
}
