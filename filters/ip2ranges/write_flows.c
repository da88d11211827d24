#include "filters/ip2ranges/write_flows.h"

#include "common/base/count.h"
#include "filters/ip2ranges/context_flows.h"

struct flow_writer {
    const struct sampled_binary *sampled;
    struct writer *writer;
    const struct label *unknown;
    double scale; /* From flows to counts. */

    /* The context flow at hand. */
    const struct flow_function *flow_function;
    const struct context *context;
    const double *flows;
};

static double scale_of(const struct sampled_binary *sampled)
{
    double instructions = 0;

    ARRAY_EACH(flow_function, &sampled->graph.functions)
        for (size_t i = 0; i < (*flow_function)->cfg.blocks.count; i++)
            instructions +=
                (*flow_function)->total.flows[i] * (*flow_function)->cfg.blocks.items[i].count;
    return INSTRUCTIONS_PER_SAMPLE * (double)sampled->fit.ips / instructions;
}

static void put(const struct flow_writer *out, enum record_type type, uint64_t from, uint64_t to,
                uint64_t count)
{
    const struct binary_mapping *mapping = &out->sampled->mapping;
    struct record record = {type, .binary = out->sampled->key, .context = out->context,
                            .count = count};

    if (count && mapping_to_recorded(mapping, from, &record.from) &&
        mapping_to_recorded(mapping, to, &record.to))
        writer_put(out->writer, &record);
}

static void put_branch(const struct flow_writer *out, uint64_t from, uint64_t to, double flow)
{
    put(out, RECORD_BRANCH, from, to, count_round(flow * out->scale));
}

/* A count of 0 would tell the compiler that the block never runs, which samples cannot show. */
static void put_block(const struct flow_writer *out, size_t number)
{
    const struct cfg *cfg = &out->flow_function->cfg;
    const struct block *block = &cfg->blocks.items[number];
    const struct instruction *start = block_first(cfg, block), *last = block_last(cfg, block);
    uint64_t count = MAX(count_round(out->flows[number] * out->scale), 1);

    for (const struct instruction *end = start; end <= last; end++) {
        if (end < last && !instruction_ends_range(end))
            continue;
        put(out, RECORD_RANGE, start->address, end->address, count);
        start = end + 1;
        /* Calls among the functions are written with the others. */
        if (end->kind == INSTRUCTION_CALL &&
            !binary_function_at(cfg->function->binary, end->target))
            put_branch(out, end->address, end->target, out->flows[number]);
    }
}

/* Where several jumps share a table, the samples do not tell which of them went where. */
static void put_jumps(const struct flow_writer *out)
{
    const struct cfg *cfg = &out->flow_function->cfg;
    const struct network *network = &out->flow_function->network;
    struct {
        uint32_t count, node;
    } *jumps_to = xcalloc(network->node_count, sizeof *jumps_to);

    for (size_t i = 0; i < network->arcs.count; i++) {
        struct arc arc = network->arcs.items[i];

        if (arc.kind == ARC_TO_HUB) {
            jumps_to[arc.to].count++;
            jumps_to[arc.to].node = arc.from;
        } else if (arc.kind == ARC_FROM_HUB && jumps_to[arc.from].count == 1) {
            arc = (struct arc){jumps_to[arc.from].node, arc.to, ARC_TAKEN};
        }
        if (arc.kind != ARC_TAKEN)
            continue;

        const struct block *from = &cfg->blocks.items[block_of_node(arc.from)];
        const struct block *to = &cfg->blocks.items[block_of_node(arc.to)];

        if (from->ending != BLOCK_GUESSES)
            put_branch(out, block_last(cfg, from)->address, block_first(cfg, to)->address,
                       out->flows[i]);
    }
    free(jumps_to);
}

static void put_context_flow(struct flow_writer *out, const struct context_flow *context_flow)
{
    const struct flow_function *flow_function = out->flow_function;
    struct call_edge_list calls = calls_from(&out->sampled->graph, flow_function);

    out->context = context_flow->instance->context;
    out->flows = context_flow->circulation.flows;
    for (size_t i = 0; i < flow_function->cfg.blocks.count; i++)
        if (flow_function->cfg.blocks.items[i].ending != BLOCK_PADDING)
            put_block(out, i);
    put_jumps(out);
    ARRAY_EACH(call, &calls)
        put_branch(out, call_instruction(call)->address, call->callee->cfg.function->entry,
                   out->flows[call->arc] * call->share);
}

/* The entries that no known call explains still count towards the function's head. */
static void put_unknown_callers(const struct flow_writer *out)
{
    const struct flow_function *flow_function = out->flow_function;
    struct record record = {
        RECORD_BRANCH, .binary = out->unknown, .to_binary = out->sampled->key,
        .count = count_round((entry_flow(flow_function) - flow_function->called) * out->scale)};

    if (record.count &&
        mapping_to_recorded(&out->sampled->mapping, flow_function->cfg.function->entry, &record.to))
        writer_put(out->writer, &record);
}

void write_flows(const struct sampled_binary *sampled, const struct instances *instances,
                 struct keys *keys, struct writer *writer)
{
    struct flow_writer out = {sampled, writer, label_of(keys, text_of(UNKNOWN_BINARY)),
                              .scale = scale_of(sampled)};
    context_flow_array context_flows;

    ARRAY_EACH(flow_function, &sampled->graph.functions) {
        out.flow_function = *flow_function;
        context_flows_init(&context_flows, instances, *flow_function);
        ARRAY_EACH(context_flow, &context_flows)
            put_context_flow(&out, context_flow);
        context_flows_deinit(&context_flows);
        put_unknown_callers(&out);
    }
}
