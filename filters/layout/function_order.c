/* The model is that of LLVM's cache-directed sort. A merge of two chains gains by shortening the
 * calls between them, and loses if it thins out hot code with cold. */
#include "filters/layout/function_order.h"

#include "common/base/count.h"
#include "common/base/table.h"
#include "filters/layout/chains.h"

#include <math.h>

/* The model's cache, and what its misses count beside the distances of calls. */
enum { CACHE_ENTRIES = 16, CACHE_ENTRY_SIZE = 2048 };
static const double MISS_WEIGHT = 0.25;
enum { MOST_FUNCTIONS_IN_CHAIN = 128 };

struct function_graph {
    const struct code_counts *counts;
    const uint64_t *new_sizes;
    struct layout_graph graph;
    struct table symbols; /* Of struct node_symbol, in the order of the nodes. */
};

struct node_symbol {
    const struct symbol *key;
};

const struct symbol *symbol_at(struct binary *binary, uint64_t address)
{
    const struct function *function = binary_function_at(binary, address);
    struct symbol_list symbols = binary_symbols(binary);
    size_t low = 0, high = symbols.count;
    uint64_t start = 0;

    if (!function)
        return NULL;
    for (size_t i = 0; i < function->range_count && function->ranges[i].start <= address; i++)
        start = function->ranges[i].start;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (symbols.items[middle].address < start)
            low = middle + 1;
        else
            high = middle;
    }
    return &symbols.items[low];
}

struct symbol_list aliases_of(struct binary *binary, const struct symbol *symbol)
{
    struct symbol_list all = binary_symbols(binary), aliases = {symbol, 1};

    while (symbol + aliases.count < all.items + all.count &&
           symbol[aliases.count].address == symbol->address)
        aliases.count++;
    return aliases;
}

struct node_address {
    uint32_t node;
    uint64_t offset;
};

/* The address must lie in a function. Blocks that will move are taken to keep their order. */
static struct node_address node_at(struct function_graph *calls, uint64_t address)
{
    struct binary *binary = calls->counts->binary;
    const struct function *function = binary_function_at(binary, address);
    uint64_t new_size = calls->new_sizes ? calls->new_sizes[function->number] : 0;
    const struct symbol *symbol = symbol_at(binary, new_size ? function->entry : address);
    const struct node_symbol *entry = table_insert(&calls->symbols, (const void *)&symbol);
    uint32_t node = (uint32_t)(entry - (const struct node_symbol *)calls->symbols.entries);
    uint64_t size = new_size ? new_size : symbol->size;
    double along = (double)MIN(address - symbol->address, symbol->size) / (double)symbol->size;

    if (node == calls->graph.nodes.count)
        array_push(&calls->graph.nodes, (struct graph_node){.size = size});
    return (struct node_address){node, (uint64_t)(along * (double)size)};
}

/* A library calls its own exported functions through linker stubs. */
static uint64_t past_stub(const struct code_counts *counts, uint64_t target)
{
    enum { STUB_SIZE = 16 };

    if (target == ELSEWHERE || binary_function_at(counts->binary, target))
        return target;
    struct code_count_list onward = code_counts_from(
        &counts->branches, (struct address_range){target, count_add(target, STUB_SIZE)});
    return onward.count ? onward.items[0].to : ELSEWHERE;
}

static void add_call(struct function_graph *calls, const struct code_count *branch)
{
    struct binary *binary = calls->counts->binary;
    uint64_t target = past_stub(calls->counts, branch->to);

    if (branch->kind == INSTRUCTION_RETURN || !binary_function_at(binary, target))
        return;
    struct node_address to = node_at(calls, target);
    if (!binary_function_at(binary, branch->from))
        return;
    struct node_address from = node_at(calls, branch->from);
    if (from.node != to.node)
        array_push(&calls->graph.edges, (struct graph_edge){from.node, to.node, from.offset,
                                                            .count = (double)branch->count});
}

static void build_call_graph(struct function_graph *calls)
{
    ARRAY_EACH(range, &calls->counts->ranges) {
        uint32_t node = node_at(calls, range->from).node;

        calls->graph.nodes.items[node].weight += (double)range->count;
    }
    ARRAY_EACH(branch, &calls->counts->branches)
        add_call(calls, branch);
}

/* How often the chain's code has left the cache since it last ran. */
static double misses(const struct chains *chains, double weight, uint64_t size)
{
    double entry_share = weight / (double)size * CACHE_ENTRY_SIZE / chains->total_weight;

    return entry_share < 1 ? weight * pow(1 - entry_share, CACHE_ENTRIES) : 0;
}

static double nearness(double distance)
{
    return 1 / sqrt(sqrt(MAX(distance, 1)));
}

/* Calls between chains are taken to be far. */
static double distance_gain(const struct chains *chains, const struct chain_merge *merge,
                            const number_array *edges)
{
    const double FAR = 4 << 20;
    struct merged_offsets offsets = merged_offsets_of(chains, merge);
    double gain = 0;

    ARRAY_EACH(number, edges) {
        const struct graph_edge *edge = &chains->graph->edges.items[*number];
        double from = (double)(merged_offset(&offsets, edge->from) + edge->offset);
        double to = (double)merged_offset(&offsets, edge->to);

        gain += edge->count * (nearness(fabs(from - to)) - nearness(FAR));
    }
    return gain;
}

static struct chain_merge best_merge(const struct chains *chains, uint32_t a, uint32_t b,
                                     const number_array *edges)
{
    const struct chain *x = &chains->items[a], *y = &chains->items[b];
    struct chain_merge forward = x_then_y(chains, a, b), backward = x_then_y(chains, b, a);

    if (x->nodes.count + y->nodes.count > MOST_FUNCTIONS_IN_CHAIN)
        return forward;
    forward.gain = distance_gain(chains, &forward, edges);
    backward.gain = distance_gain(chains, &backward, edges);

    struct chain_merge best = backward.gain > forward.gain ? backward : forward;
    best.gain +=
        MISS_WEIGHT * (misses(chains, x->weight, x->size) + misses(chains, y->weight, y->size) -
                       misses(chains, x->weight + y->weight, x->size + y->size));
    /* Small chains go first, while there is still room close to their callers. */
    best.gain /= (double)MIN(x->size, y->size);
    return best;
}

symbol_array order_functions(const struct code_counts *counts, const uint64_t *new_sizes)
{
    struct function_graph calls = {counts, new_sizes, .symbols = TABLE_OF(struct node_symbol)};
    symbol_array symbols = {0};

    build_call_graph(&calls);
    number_array order = order_by_chains(&calls.graph, best_merge, false);
    ARRAY_EACH(node, &order)
        array_push(&symbols, ((const struct node_symbol *)calls.symbols.entries)[*node].key);
    array_deinit(&order);
    layout_graph_deinit(&calls.graph);
    table_deinit(&calls.symbols);
    return symbols;
}

size_t count_pages(const struct code_counts *counts, const symbol_array *order, bool applied)
{
    enum { PAGE_BYTES = 4096, FUNCTION_ALIGNMENT = 16 };
    struct touched_page {
        uint64_t key;
    };
    struct table pages = TABLE_OF(struct touched_page);
    uint64_t start = 0;

    ARRAY_EACH(each, order) {
        const struct symbol *symbol = *each;
        struct code_count_list ranges = code_counts_from(
            &counts->ranges,
            (struct address_range){symbol->address, symbol->address + symbol->size});
        uint64_t shift = applied ? start - symbol->address : 0;

        ARRAY_EACH(range, &ranges)
            for (uint64_t page = (range->from + shift) / PAGE_BYTES;
                 page <= (range->to + shift) / PAGE_BYTES; page++)
                table_insert(&pages, &page);
        start += roundup(symbol->size, FUNCTION_ALIGNMENT);
    }
    size_t count = pages.count;
    table_deinit(&pages);
    return count;
}
