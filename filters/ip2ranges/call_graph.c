#include "filters/ip2ranges/call_graph.h"

void call_graph_init(struct call_graph *graph, struct binary *binary)
{
    *graph = (struct call_graph){
        .builder = {.binary = binary},
        .by_function = xcalloc(binary_functions(binary).count, sizeof *graph->by_function)};
}

void call_graph_deinit(struct call_graph *graph)
{
    ARRAY_EACH(each, &graph->functions) {
        struct flow_function *flow_function = *each;

        circulation_deinit(&flow_function->total);
        network_deinit(&flow_function->network);
        cfg_deinit(&flow_function->cfg);
        free(flow_function->by_instruction);
        free(flow_function);
    }
    array_deinit(&graph->functions);
    array_deinit(&graph->calls);
    free(graph->by_function);
    arena_deinit(&graph->analyses);
    cfg_builder_deinit(&graph->builder);
}

struct flow_function *call_graph_function(struct call_graph *graph, struct function *function)
{
    struct flow_function *flow_function = graph->by_function[function->number];

    if (flow_function)
        return flow_function;
    flow_function = graph->by_function[function->number] = xcalloc(1, sizeof *flow_function);
    cfg_build(&flow_function->cfg, &graph->builder, function);
    network_init(&flow_function->network, &flow_function->cfg);
    flow_function->by_instruction =
        xcalloc(flow_function->cfg.instructions.count, sizeof *flow_function->by_instruction);
    array_push(&graph->functions, flow_function);
    return flow_function;
}

static struct flow_function *callee_of(const struct call_graph *graph,
                                       const struct flow_function *caller,
                                       const struct instruction *instruction)
{
    if (!instruction->target)
        return NULL;

    struct function *callee =
        binary_function_entered_at(graph->builder.binary, instruction->target);

    if (!callee || (callee == caller->cfg.function && instruction->kind != INSTRUCTION_CALL))
        return NULL;
    return graph->by_function[callee->number];
}

static void find_calls(struct call_graph *graph, struct flow_function *caller)
{
    const struct cfg *cfg = &caller->cfg;
    uint32_t *exit_arcs = xcalloc(cfg->blocks.count, sizeof *exit_arcs);

    ARRAY_EACH(arc, &caller->network.arcs)
        if (arc->kind == ARC_EXIT)
            exit_arcs[block_of_node(arc->from)] = (uint32_t)(arc - caller->network.arcs.items);
    for (uint32_t i = 0; i < cfg->instructions.count; i++) {
        const struct instruction *instruction = &cfg->instructions.items[i];
        struct flow_function *callee = callee_of(graph, caller, instruction);
        uint32_t block = cfg->block_of[i];
        uint32_t arc = instruction->kind == INSTRUCTION_CONDITIONAL ? exit_arcs[block] : block;

        if (callee)
            array_push(&graph->calls, (struct call_edge){caller, callee, i, arc, .share = 1});
    }
    free(exit_arcs);
}

static int compare_routines(const struct flow_function *a, const struct flow_function *b)
{
    return COMPARE(a->cfg.function->number, b->cfg.function->number);
}

static int by_address(const void *a, const void *b)
{
    return compare_routines(*(struct flow_function *const *)a, *(struct flow_function *const *)b);
}

static int by_caller(const void *left, const void *right)
{
    const struct call_edge *a = left, *b = right;

    if (a->caller != b->caller)
        return compare_routines(a->caller, b->caller);
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : compare_routines(a->callee, b->callee);
}

void call_graph_sort_calls(struct call_graph *graph)
{
    array_sort(&graph->calls, by_caller);
    for (size_t i = 0; i < graph->calls.count; i++) {
        struct flow_function *caller = graph->calls.items[i].caller;

        if (!i || graph->calls.items[i - 1].caller != caller)
            caller->first_call = i;
        caller->call_count = i + 1 - caller->first_call;
    }
}

void call_graph_link(struct call_graph *graph)
{
    array_sort(&graph->functions, by_address);
    ARRAY_EACH(flow_function, &graph->functions)
        find_calls(graph, *flow_function);
    call_graph_sort_calls(graph);
}
