#include "filters/match/anchor_flow.h"

#include "filters/match/flow_fit.h"
#include "filters/match/weights.h"

#include <math.h>

enum { NO_NODE = FLOW_OUTSIDE, MAX_EDGES = 200000 };

/* One copy of a function within the graph of the function that holds it. */
struct function_copy {
    const struct anchors *anchors;
    const struct block_member *members; /* By block. */
    size_t member_count;
    const struct flow_host *host;
    const struct cfg *cfg;
    const uint32_t *classes;
    uint32_t entry;
    uint32_t *node_of; /* By block. */
    struct flow_graph graph;
};

static void choose_copy(struct function_copy *copy, const struct binary_index *index)
{
    const struct block_member *members = copy->anchors->block_members.items;
    size_t count = copy->anchors->block_members.count, best = 0;

    for (size_t first = 0, end = 0; first < count; first = end) {
        struct block_id id = members[first].block;
        const struct flow_host *host = binary_index_host_of(index, id);

        while (end < count && members[end].block.instance == id.instance)
            end++;

        size_t merit = end - first + (host->base.instance == id.instance ? count : 0);

        if (merit > best) {
            best = merit;
            copy->members = &members[first];
            copy->member_count = end - first;
            copy->host = host;
        }
    }
}

static uint32_t block_of(const struct function_copy *copy, const struct block_member *member)
{
    return member->block.block - copy->host->base.block;
}

static size_t anchor_of(const struct function_copy *copy, const struct block_member *member)
{
    return (size_t)(anchors_at(copy->anchors, member->location) - copy->anchors->items.items);
}

/* An inlined copy is entered at its first location, as compilers assume. */
static uint32_t find_entry(const struct function_copy *copy)
{
    const struct block_member *first = copy->members;

    if (first->block.instance == copy->host->base.instance)
        return copy->cfg->entry;
    for (size_t i = 1; i < copy->member_count; i++)
        if (location_compare(copy->members[i].location, first->location) < 0)
            first = &copy->members[i];
    return block_of(copy, first);
}

/* Marks what the entry leads to, and lists it so that a block comes after what it leads to. */
static size_t list_reachable(const struct function_copy *copy, uint32_t *order)
{
    const struct block *blocks = copy->cfg->blocks.items;
    uint32_t *next = xcalloc(copy->cfg->blocks.count, sizeof *next); /* Plus 1, once seen. */
    ARRAY(uint32_t) path = {0};
    size_t count = 0;

    array_push(&path, copy->entry);
    next[copy->entry] = 1;
    while (path.count) {
        uint32_t block = array_last(&path);

        if (next[block] > blocks[block].successor_count) {
            order[count++] = block;
            path.count--;
            continue;
        }

        uint32_t successor = blocks[block].successors[next[block]++ - 1];

        if (!next[successor]) {
            next[successor] = 1;
            array_push(&path, successor);
        }
    }
    array_deinit(&path);
    free(next);
    return count;
}

/* Makes a node of each block that lies on the way from the entry to code of the copy. */
static void add_nodes(struct function_copy *copy)
{
    size_t block_count = copy->cfg->blocks.count;
    uint32_t *order = xcalloc(block_count, sizeof *order);
    bool *own = xcalloc(block_count, sizeof *own), *leads = xcalloc(block_count, sizeof *leads);
    bool is_body = copy->members->block.instance == copy->host->base.instance;
    size_t count = list_reachable(copy, order);

    for (size_t i = 0; i < copy->member_count; i++)
        own[block_of(copy, &copy->members[i])] = true;
    for (size_t i = 0; i < count; i++) {
        const struct block *block = &copy->cfg->blocks.items[order[i]];

        leads[order[i]] = is_body || own[copy->classes[order[i]]];
        for (size_t j = 0; j < block->successor_count; j++)
            leads[order[i]] |= leads[block->successors[j]];
    }
    for (size_t i = 0; i < block_count; i++)
        copy->node_of[i] = NO_NODE;
    for (size_t i = count; i-- > 0;) {
        bool stops = copy->cfg->blocks.items[order[i]].ending == BLOCK_STOPS;

        if (!leads[order[i]])
            continue;
        copy->node_of[order[i]] = (uint32_t)copy->graph.nodes.count;
        array_push(&copy->graph.nodes,
                   (struct flow_node){.bound = INFINITY, .weight = stops ? PATH_THAT_STOPS : 1});
    }
    free(order);
    free(own);
    free(leads);
}

/* Compilers lay out the side of a branch that they expect right after it, and end loops with a
 * branch back. */
static double odds_of(const struct block *block, uint32_t from, size_t position)
{
    if (block->ending != BLOCK_BRANCHES || position == 0)
        return 1;
    return block->successors[position] <= from ? ODDS_OF_BRANCH_BACK : ODDS_OF_BRANCH_FORWARD;
}

static void add_edges(struct function_copy *copy, double entries)
{
    bool is_body = copy->members->block.instance == copy->host->base.instance;

    array_push(&copy->graph.nodes,
               (struct flow_node){MAX(entries, 0), entries >= 0, INFINITY, .weight = 1});

    uint32_t start = (uint32_t)copy->graph.nodes.count - 1;

    array_push(&copy->graph.edges, (struct flow_edge){FLOW_OUTSIDE, start, .odds = 1});
    array_push(&copy->graph.edges,
               (struct flow_edge){start, copy->node_of[copy->entry], .odds = 1});
    for (uint32_t i = 0; i < copy->cfg->blocks.count; i++) {
        const struct block *block = &copy->cfg->blocks.items[i];
        uint32_t from = copy->node_of[i];

        if (from == NO_NODE || copy->graph.edges.count > MAX_EDGES)
            continue;
        for (size_t j = 0; j < block->successor_count; j++) {
            uint32_t to = block->successors[j];
            bool reenters = to == copy->entry && !is_body;

            array_push(&copy->graph.edges,
                       (struct flow_edge){from, reenters ? FLOW_OUTSIDE : copy->node_of[to],
                                          .odds = odds_of(block, i, j)});
        }
        if (block->leaves || !block->successor_count)
            array_push(&copy->graph.edges, (struct flow_edge){from, FLOW_OUTSIDE, .odds = 1});
    }
}

static bool repeats(const struct function_copy *copy, size_t i)
{
    return i && memcmp(&copy->members[i], &copy->members[i - 1], sizeof *copy->members) == 0;
}

static struct flow_node *node_of(const struct function_copy *copy, size_t member)
{
    uint32_t node = copy->node_of[block_of(copy, &copy->members[member])];

    return node == NO_NODE || repeats(copy, member) ? NULL : &copy->graph.nodes.items[node];
}

/* An anchor gives its count to its only block. Of several, it says only that none ran more. */
static void enter_counts(struct function_copy *copy, const struct anchor_count *counts)
{
    uint32_t *blocks = xcalloc(copy->anchors->items.count, sizeof *blocks);
    uint32_t *votes = xcalloc(copy->graph.nodes.count, sizeof *votes);

    for (size_t i = 0; i < copy->member_count; i++)
        blocks[anchor_of(copy, &copy->members[i])] += !repeats(copy, i);
    for (size_t i = 0; i < copy->member_count; i++) {
        size_t anchor = anchor_of(copy, &copy->members[i]);
        struct flow_node *node = node_of(copy, i);

        if (!node || copy->anchors->items.items[anchor].traits & TRAIT_LINE_ZERO)
            continue;
        if (blocks[anchor] == 1)
            node->weight = MIN(node->weight, counts[anchor].weight);
        if (!counts[anchor].known)
            continue;
        node->bound = MIN(node->bound, counts[anchor].count);
        if (blocks[anchor] == 1) {
            node->known = true;
            node->count +=
                (counts[anchor].count - node->count) / ++votes[node - copy->graph.nodes.items];
        }
    }
    free(blocks);
    free(votes);
}

/* A probe's copies add up, while a line counts as its most frequent instruction. */
static void read_counts(const struct function_copy *copy, struct anchor_count *counts, bool probes)
{
    const struct flow_node *nodes = copy->graph.nodes.items;
    double *beside = xcalloc(copy->graph.nodes.count, sizeof *beside);

    ARRAY_EACH(edge, &copy->graph.edges)
        if (edge->from != FLOW_OUTSIDE && edge->to != FLOW_OUTSIDE)
            beside[edge->to] = MAX(beside[edge->to], nodes[edge->from].count);
    for (size_t i = 0; i < copy->member_count; i++) {
        struct anchor_count *anchor = &counts[anchor_of(copy, &copy->members[i])];
        const struct flow_node *node = node_of(copy, i);

        if (!node)
            continue;
        if (!anchor->known)
            anchor->count = probes ? anchor->count + node->count : MAX(anchor->count, node->count);
        anchor->least = anchor->reached ? MIN(anchor->least, node->count) : node->count;
        anchor->least = probes ? anchor->count : anchor->least;
        anchor->beside = MAX(anchor->beside, beside[node - nodes]);
        anchor->in_loop |= node->in_loop;
        anchor->certain = node->known && !anchor->reached;
        anchor->reached = true;
    }
    free(beside);
}

double fit_anchor_counts(struct binary_index *index, struct anchors *anchors,
                         struct anchor_count *counts, double entries)
{
    struct function_copy copy = {.anchors = anchors};

    anchors_sort_members(anchors);
    choose_copy(&copy, index);
    if (!copy.members)
        return 0;
    binary_index_load_flow(index, copy.host->function);
    copy.cfg = &index->loaded_cfg;
    copy.classes = index->loaded_classes;
    copy.node_of = xcalloc(copy.cfg->blocks.count, sizeof *copy.node_of);
    copy.entry = find_entry(&copy);
    add_nodes(&copy);
    add_edges(&copy, entries);
    entries = 0;
    if (copy.graph.edges.count <= MAX_EDGES) {
        enter_counts(&copy, counts);
        flow_graph_fit(&copy.graph);
        read_counts(&copy, counts, index->location_kind.probes);
        entries = array_last(&copy.graph.nodes).count;
    }
    flow_graph_deinit(&copy.graph);
    free(copy.node_of);
    return entries;
}
