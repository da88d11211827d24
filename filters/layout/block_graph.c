#include "filters/layout/block_graph.h"

#include "common/base/range_map.h"

struct block_edge {
    struct {
        uint32_t from, to;
    } key;
    double count;
    bool is_indirect;
};

struct block_counter {
    struct block_graph *graph;
    struct function *function;
    /* By block. A range adds its count at its first block, and takes it off after its last. */
    __int128 *runs_change, *falls_change;
    struct table edges;
};

static int compare_blocks(const void *left, const void *right)
{
    const struct bb_entry *a = left, *b = right;

    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->id, b->id);
}

/* The block that holds the address or, for one in padding, the next. It may be one past the last.
 */
static uint32_t block_from(const struct block_graph *graph, uint64_t address)
{
    size_t after = COUNT_BELOW(address + 1, graph->blocks);

    return (uint32_t)(after - (after && address < graph->blocks.items[after - 1].end));
}

static void add_run(struct block_counter *counter, uint32_t first, uint32_t last, uint64_t count,
                    bool is_range)
{
    if (first > last || last >= counter->graph->blocks.count)
        return;
    counter->falls_change[first] += count;
    counter->falls_change[last] -= count;
    if (is_range) {
        counter->runs_change[first] += count;
        counter->runs_change[last + 1] -= count;
    }
}

static void add_runs(struct block_counter *counter, struct code_count_list runs, bool are_ranges)
{
    ARRAY_EACH(run, &runs)
        add_run(counter, block_from(counter->graph, run->from), block_from(counter->graph, run->to),
                run->count, are_ranges);
}

static struct block_edge *add_edge(struct block_counter *counter, uint32_t from, uint32_t to,
                                   double count)
{
    struct block_edge *edge =
        table_insert(&counter->edges, &(struct block_edge){.key = {from, to}});

    edge->count += count;
    return edge;
}

/* Empty blocks share the target's address. The jump may mean any of them, so it gets the first. */
static void add_jump(struct block_counter *counter, const struct code_count *branch)
{
    const bb_entry_array *blocks = &counter->graph->blocks;

    if (!is_jump(branch) || branch->to == ELSEWHERE)
        return;
    uint32_t from = block_from(counter->graph, branch->from);
    uint32_t landing = block_from(counter->graph, branch->to), to = landing;
    if (from >= blocks->count || to >= blocks->count || blocks->items[to].start != branch->to)
        return;
    while (to > 0 && blocks->items[to - 1].start == branch->to &&
           blocks->items[to - 1].flags & BB_CAN_FALL_THROUGH)
        to--;
    add_run(counter, to, landing, branch->count, false);
    add_edge(counter, from, to, (double)branch->count)->is_indirect |=
        branch->kind == INSTRUCTION_INDIRECT_JUMP;
}

/* Returns how often each block ran. */
static double *count_blocks(struct block_counter *counter, const struct code_counts *counts)
{
    const bb_entry_array *blocks = &counter->graph->blocks;
    double *runs = xcalloc(blocks->count, sizeof *runs);
    __int128 ran = 0, fell = 0;

    for (size_t i = 0; i < counter->function->range_count; i++) {
        struct address_range part = counter->function->ranges[i];
        struct code_count_list branches = code_counts_from(&counts->branches, part);

        add_runs(counter, code_counts_from(&counts->ranges, part), true);
        add_runs(counter, code_counts_from(&counts->continuations, part), false);
        ARRAY_EACH(branch, &branches)
            add_jump(counter, branch);
    }
    for (uint32_t i = 0; i < blocks->count; i++) {
        runs[i] = (double)(ran += counter->runs_change[i]);
        fell += counter->falls_change[i];
        /* An exception can arrive just after a call that never returns. */
        if (fell && blocks->items[i].flags & BB_CAN_FALL_THROUGH)
            add_edge(counter, i, i + 1, (double)fell);
    }
    TABLE_EACH(struct block_edge, edge, &counter->edges) {
        runs[edge->key.from] = MAX(runs[edge->key.from], edge->count);
        runs[edge->key.to] = MAX(runs[edge->key.to], edge->count);
    }
    return runs;
}

/* An empty block gets a byte, so that its place in an order matters. */
static void add_node(struct block_graph *graph, uint32_t block, double runs)
{
    uint64_t size = MAX(graph->blocks.items[block].end - graph->blocks.items[block].start, 1);

    graph->node_of_block.items[block] = (uint32_t)graph->graph.nodes.count;
    array_push(&graph->block_of_node, block);
    array_push(&graph->graph.nodes, (struct graph_node){size, runs * (double)size});
}

/* clang moves all landing pads to a section of their own unless they are all in one cluster. */
static void add_nodes(struct block_graph *graph, uint32_t entry_id, const double *runs)
{
    const bb_entry_array *blocks = &graph->blocks;
    bool pad_ran = false;

    for (uint32_t i = 0; i < blocks->count; i++) {
        array_push(&graph->node_of_block, NO_NODE);
        if (blocks->items[i].id == entry_id && !graph->graph.nodes.count)
            add_node(graph, i, runs[i]);
        pad_ran |= runs[i] > 0 && blocks->items[i].flags & BB_IS_LANDING_PAD;
    }
    for (uint32_t i = 0; i < blocks->count; i++)
        if (graph->node_of_block.items[i] == NO_NODE &&
            (runs[i] > 0 || (pad_ran && blocks->items[i].flags & BB_IS_LANDING_PAD)))
            add_node(graph, i, runs[i]);
}

/* A block ends with at most a conditional branch and a jump. */
static bool ends_conditionally(struct function *function, const struct bb_entry *block)
{
    struct instruction_list code = function_instructions(function);
    size_t end = COUNT_BELOW(block->end, code);

    for (size_t i = end - MIN(end, 2); i < end; i++)
        if (code.items[i].address >= block->start && code.items[i].kind == INSTRUCTION_CONDITIONAL)
            return true;
    return false;
}

static void add_edges(const struct block_counter *counter)
{
    struct block_graph *graph = counter->graph;

    TABLE_EACH(struct block_edge, counted, &counter->edges) {
        uint32_t from = graph->node_of_block.items[counted->key.from];
        struct graph_edge edge = {from, graph->node_of_block.items[counted->key.to],
                                  graph->graph.nodes.items[from].size, counted->count,
                                  EDGE_UNCONDITIONAL};

        if (counted->is_indirect)
            edge.kind = EDGE_INDIRECT;
        else if (ends_conditionally(counter->function, &graph->blocks.items[counted->key.from]))
            edge.kind = EDGE_CONDITIONAL;
        array_push(&graph->graph.edges, edge);
    }
}

bool block_graph_build(struct block_graph *graph, const struct bb_addr_map *map,
                       const struct code_counts *counts, struct function *function)
{
    *graph = (struct block_graph){0};
    bb_addr_map_blocks(map, function->entry, &graph->blocks);
    if (!graph->blocks.count)
        return false;

    uint32_t entry_id = graph->blocks.items[0].id;
    struct block_counter counter = {
        graph, function, xcalloc(graph->blocks.count + 1, sizeof *counter.runs_change),
        xcalloc(graph->blocks.count, sizeof *counter.falls_change), TABLE_OF(struct block_edge)};

    array_sort(&graph->blocks, compare_blocks);
    double *runs = count_blocks(&counter, counts);
    add_nodes(graph, entry_id, runs);
    add_edges(&counter);
    free(runs);
    free(counter.runs_change);
    free(counter.falls_change);
    table_deinit(&counter.edges);
    return true;
}

void block_graph_deinit(struct block_graph *graph)
{
    array_deinit(&graph->blocks);
    layout_graph_deinit(&graph->graph);
    array_deinit(&graph->block_of_node);
    array_deinit(&graph->node_of_block);
}
