#include "filters/layout/clusters.h"

#include "common/dwarf/units.h"
#include "filters/layout/block_graph.h"
#include "filters/layout/formats.h"

struct cluster_writer {
    struct output *output;
    const struct bb_addr_map *map;
    const struct code_counts *counts;
    struct cluster_totals totals;
    /* By function number. */
    uint64_t *hot_sizes;
    bool *has_cold_part;
    size_t ambiguous;
};

void open_map_for_clusters(struct bb_addr_map *map, struct binary *binary)
{
    bb_addr_map_open(map, binary);
    if (!map->functions.count)
        fail("%s has no map of its basic blocks; build it with clang -fbasic-block-address-map "
             "(with LTO, link with -Wl,--lto-basic-block-address-map), and record that build",
             binary->path);
}

/* The source file by which clang tells static functions apart, or NULL without DWARF. */
static const char *module_of(const struct function *function)
{
    struct subprogram subprogram;

    if (!binary_subprogram_at(function->binary, function->entry, &subprogram))
        return NULL;
    const char *name = dwarf_diename(&subprogram.unit->full_die);
    return name && *name && is_listable(name) ? name : NULL;
}

/* Whether clang would take the entry for another function's too. A NULL module fits any. */
static bool is_ambiguous(struct function *function, const char *module)
{
    for (struct function *other = function_next_namesake(function); other != function;
         other = function_next_namesake(other)) {
        if (strcmp(other->symbol, function->symbol) != 0)
            continue;
        const char *its_module = module ? module_of(other) : NULL;
        if (!module || (its_module && strcmp(its_module, module) == 0))
            return true;
    }
    return false;
}

/* The compiler knows the function by one of its aliases. False if it cannot be named. */
static bool write_heading(struct cluster_writer *writer, struct function *function)
{
    struct symbol_list aliases =
        aliases_of(function->binary, symbol_at(function->binary, function->entry));

    if (!is_listable(function->symbol))
        return false;
    if (is_ambiguous(function, NULL)) {
        const char *module = module_of(function);

        if (is_ambiguous(function, module)) {
            writer->ambiguous++;
            return false;
        }
        output_printf(writer->output, "m %s\n", module);
    }
    output_printf(writer->output, "f");
    ARRAY_EACH(alias, &aliases)
        if (is_listable(alias->name))
            output_printf(writer->output, " %s", alias->name);
    output_printf(writer->output, "\n");
    return true;
}

/* The blocks that ran, as they lie now. */
static number_array recorded_order(const struct block_graph *graph)
{
    number_array order = {0};

    ARRAY_EACH(node, &graph->node_of_block)
        if (*node != NO_NODE)
            array_push(&order, *node);
    return order;
}

/* Padding is left out on both sides. Blocks that did not run count only if they stay among them. */
static struct block_order_quality measure(const struct block_graph *graph,
                                          const number_array *order, bool among_cold)
{
    uint64_t *addresses = xcalloc(order->count, sizeof *addresses), address = 0;
    uint32_t next_block = 0;

    ARRAY_EACH(node, order) {
        for (; among_cold && next_block < graph->block_of_node.items[*node]; next_block++)
            address += graph->blocks.items[next_block].end - graph->blocks.items[next_block].start;
        next_block++;
        addresses[*node] = address;
        address += graph->graph.nodes.items[*node].size;
    }
    struct block_order_quality quality = ext_tsp_measure(&graph->graph, addresses);
    free(addresses);
    return quality;
}

static void add_quality(struct block_order_quality *sum, struct block_order_quality quality)
{
    sum->score += quality.score;
    sum->taken_branches += quality.taken_branches;
}

/* Merging greedily can end below an order that the compiler made from a profile. */
static number_array order_blocks(const struct block_graph *graph, struct cluster_totals *totals)
{
    number_array order = ext_tsp_order(&graph->graph), recorded = recorded_order(graph);
    bool keep = recorded.count && recorded.items[0] == 0 &&
                measure(graph, &recorded, false).score >= measure(graph, &order, false).score;

    add_quality(&totals->before, measure(graph, &recorded, true));
    add_quality(&totals->after, measure(graph, keep ? &recorded : &order, false));
    array_deinit(keep ? &order : &recorded);
    return keep ? recorded : order;
}

static void write_function(struct cluster_writer *writer, struct function *function)
{
    struct block_graph graph;

    if (!block_graph_build(&graph, writer->map, writer->counts, function))
        return;
    if (write_heading(writer, function)) {
        number_array order = order_blocks(&graph, &writer->totals);

        ARRAY_EACH(node, &order) {
            output_printf(writer->output, "%c%u", node == order.items ? 'c' : ' ',
                          graph.blocks.items[graph.block_of_node.items[*node]].id);
            writer->hot_sizes[function->number] += graph.graph.nodes.items[*node].size;
        }
        output_printf(writer->output, "\n");
        writer->has_cold_part[function->number] = order.count < graph.blocks.count;
        array_deinit(&order);
    }
    block_graph_deinit(&graph);
}

/* The cold parts follow the hot ones: what the recording missed is most likely to be in them. */
static void write_symbol_order(const struct cluster_writer *writer, struct output *output)
{
    struct binary *binary = writer->counts->binary;
    symbol_array order = order_functions(writer->counts, writer->hot_sizes);

    write_symbols(output, &order);
    ARRAY_EACH(symbol, &order) {
        struct function *function = binary_function_at(binary, (*symbol)->address);

        /* Otherwise the part's name is unknown, or not its alone. */
        if (writer->has_cold_part[function->number] && aliases_of(binary, *symbol).count == 1 &&
            !is_ambiguous(function, NULL))
            output_printf(output, "%s.cold\n", function->symbol);
    }
    array_deinit(&order);
}

static bool has_ranges(const struct code_counts *counts, const struct function *function)
{
    for (size_t i = 0; i < function->range_count; i++)
        if (code_counts_from(&counts->ranges, function->ranges[i]).count)
            return true;
    return false;
}

static void explain_gaps(const struct cluster_writer *writer)
{
    const double NOTABLE_SHARE = 0.1;
    struct binary *binary = writer->counts->binary;
    double all = 0, unmapped = 0;

    ARRAY_EACH(range, &writer->counts->ranges) {
        all += (double)range->count;
        if (!table_find(&writer->map->functions, &binary_function_at(binary, range->from)->entry))
            unmapped += (double)range->count;
    }
    if (unmapped >= NOTABLE_SHARE * all)
        remark("%s: %.0f%% of the ranges are in functions without a map of their blocks, which "
               "can only be moved whole; build them with -fbasic-block-address-map",
               binary->path, 100 * unmapped / all);
    if (writer->ambiguous)
        remark(
            "%s: left out the blocks of %zu static functions that share their name with another; "
            "build with -funique-internal-linkage-names",
            binary->path, writer->ambiguous);
}

struct cluster_totals write_clusters(struct output *output, struct output *symbol_order,
                                     const struct bb_addr_map *map,
                                     const struct code_counts *counts)
{
    struct function_list functions = binary_functions(counts->binary);
    struct cluster_writer writer = {output, map, counts,
                                    .hot_sizes = xcalloc(functions.count, sizeof(uint64_t)),
                                    .has_cold_part = xcalloc(functions.count, sizeof(bool))};

    output_printf(output, "v1\n");
    ARRAY_EACH(function, &functions)
        if (has_ranges(counts, function))
            write_function(&writer, function);
    if (symbol_order)
        write_symbol_order(&writer, symbol_order);
    explain_gaps(&writer);
    free(writer.hot_sizes);
    free(writer.has_cold_part);
    return writer.totals;
}
