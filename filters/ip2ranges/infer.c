/* Three kinds of evidence act on the arcs, as gradients: the samples, a weak prior on which way
 * branches go, and that a function is entered as often as it is called. */
#include "filters/ip2ranges/infer.h"

#include "common/base/progress.h"
#include "filters/ip2ranges/costs.h"

#include <math.h>

/* Calls come into play once the flows have the right order of magnitude. */
enum { ROUNDS = 28, ROUNDS_ALONE = 6 };

/* An instruction's samples are a Poisson draw around flow * cost * luck, where luck is far from 1:
 * most instructions retire in a group and draw nothing, and a few stall. So however many samples
 * one has, it pushes its block down by at most VOTE and up by at most VOTE / STALL. */
static const double VOTE = 0.3, STALL = 0.2;

/* A load with this many times its expected samples is as likely to miss the cache as to run more
 * often, and the more it has, the less it says. But no miss takes longer than the second. */
static const double LIKELY_MISS = 15, LONGEST_MISS = 3000;

/* Retiring in a group can hide a short block from any number of samples. So having none only shows
 * that a block runs at most this often, as a share of the block before it: the first figure for one
 * instruction, times the second for each further one. */
static const double HIDDEN_SHARE = 0.36, HIDDEN_FACTOR = 0.12;

/* In samples: what a way out of a block is credited with before any is taken. This is what keeps a
 * block without samples above zero, and splits a flow where the samples say nothing. */
static const double LIKELY_WAY = 0.05, OTHER_WAY = 0.03, CASE_WAY = 0.015, FATAL_WAY = 0.002,
                    ENTRY_WAY = 0.01;

/* Arriving at a landing pad costs about this many instructions in the function itself. */
static const double STRAY_COST = 10;

/* Calls weigh as much as a hundred instructions, until they differ from the entries by about this
 * logarithm. Too few calls lose their weight soonest, as there may be callers that are not known.
 * Flows below UNSEEN_FLOW draw too few samples to be told from none. */
static const double CALL_WEIGHT = 40, CALL_TOLERANCE = 0.8, UNSEEN_FLOW = 0.02;

static const double LEAST_STIFFNESS = 0.001;

static double weight_of(const struct instruction_samples *landing, double expected)
{
    double weight = VOTE / (VOTE + expected + STALL * landing->samples);
    double excess = (landing->samples - expected) / (expected + 1);

    if (!landing->may_stall || excess <= 0)
        return weight;
    return weight * MIN(1, 1 / (1 + excess / LIKELY_MISS) + pow(excess / LONGEST_MISS, 2));
}

/* `flow_before` is that of the heaviest block that leads to this one. */
static struct gradient sample_force(const struct instruction_samples *by_instruction, size_t count,
                                    double flow, double flow_before)
{
    struct gradient gradient = {.curvature = LEAST_STIFFNESS};
    double samples = 0;

    for (const struct instruction_samples *landing = by_instruction;
         landing < by_instruction + count; landing++) {
        double expected = flow * landing->cost, weight = weight_of(landing, expected);

        gradient.slope += weight * (landing->samples - expected);
        gradient.curvature += weight * landing->samples;
        samples += landing->samples;
    }
    if (samples == 0) {
        double hidden = flow_before * HIDDEN_SHARE * pow(HIDDEN_FACTOR, (double)count - 1);
        double visible = flow / (flow + hidden);

        gradient.curvature -= gradient.slope * visible * (1 - visible);
        gradient.slope *= visible * visible;
    }
    return gradient;
}

/* By block. The caller frees them. */
static double *find_flows_before(const struct flow_function *flow_function)
{
    double *before = xcalloc(flow_function->cfg.blocks.count, sizeof *before);

    ARRAY_EACH(arc, &flow_function->network.arcs) {
        if (arc->kind != ARC_FALL && arc->kind != ARC_TAKEN)
            continue;
        uint32_t from = block_of_node(arc->from), to = block_of_node(arc->to);

        before[to] = MAX(before[to], flow_function->total.flows[from]);
    }
    return before;
}

/* Compilers lay out the way that they expect as the fall-through, or as the jump back. */
static double credit_of(const struct cfg *cfg, const struct arc *arc)
{
    if (arc->kind == ARC_FROM_HUB)
        return CASE_WAY;
    if (arc->kind == ARC_EXIT || arc->kind == ARC_TO_HUB)
        return OTHER_WAY;
    if (cfg->blocks.items[block_of_node(arc->to)].ending == BLOCK_STOPS)
        return FATAL_WAY;
    return arc->kind == ARC_FALL || arc->to < arc->from ? LIKELY_WAY : OTHER_WAY;
}

/* A Dirichlet prior on the arcs that leave one node. It bears on their ratios only, so that a
 * thousand cold branches do not lift their function. */
static void set_way_forces(const struct flow_function *flow_function, size_t first, size_t end,
                           struct gradient *gradients)
{
    const double *flows = flow_function->total.flows;
    double credits = 0, flow = 0;

    for (size_t i = first; i < end; i++) {
        double credit = credit_of(&flow_function->cfg, &flow_function->network.arcs.items[i]);

        gradients[i] = (struct gradient){credit, end - first > 1 ? credit : LEAST_STIFFNESS};
        credits += credit;
        flow += flows[i];
    }
    for (size_t i = first; i < end; i++)
        gradients[i].slope -= credits * flows[i] / flow;
}

static void set_own_forces(const struct flow_function *flow_function, struct gradient *gradients)
{
    const struct arc *arcs = flow_function->network.arcs.items;
    const double *flows = flow_function->total.flows;
    double *flows_before = find_flows_before(flow_function);

    for (size_t i = 0, end; i < flow_function->network.arcs.count; i = end) {
        end = i + 1;
        if (arcs[i].kind == ARC_BLOCK) {
            const struct block *block = &flow_function->cfg.blocks.items[i];

            gradients[i] = sample_force(&flow_function->by_instruction[block->first], block->count,
                                        flows[i], flows_before[i]);
        } else if (arcs[i].kind == ARC_ENTRY) {
            gradients[i] = (struct gradient){ENTRY_WAY, ENTRY_WAY};
        } else if (arcs[i].kind == ARC_STRAY) {
            gradients[i] = (struct gradient){FATAL_WAY - STRAY_COST * flows[i], FATAL_WAY};
        } else {
            while (end < flow_function->network.arcs.count && arcs[end].from == arcs[i].from)
                end++;
            set_way_forces(flow_function, i, end, gradients);
        }
    }
    free(flows_before);
}

static double flow_of(const struct call_edge *call)
{
    return call->caller->total.flows[call->arc] * call->share;
}

static void add_call_forces(const struct call_graph *graph,
                            const struct flow_function *flow_function, struct gradient *gradients)
{
    struct call_edge_list calls = calls_from(graph, flow_function);

    gradients[flow_function->network.entry_arc].slope -= flow_function->mismatch.slope;
    gradients[flow_function->network.entry_arc].curvature += flow_function->mismatch.curvature;
    ARRAY_EACH(call, &calls) {
        double part = flow_of(call) / (call->callee->called + UNSEEN_FLOW);

        gradients[call->arc].slope += part * call->callee->mismatch.slope;
        gradients[call->arc].curvature += part * call->callee->mismatch.curvature;
    }
}

/* Stacks measure time, not calls: a quick callee is called more often than they suggest. So each
 * callee's entries are split among its callers by time, and then compared at each call. */
static void share_out_site(struct call_edge *calls, size_t count)
{
    double entries = 0, known = 0;

    for (struct call_edge *call = calls; call < calls + count; call++) {
        call->share = entry_flow(call->callee) * call->seen / call->callee->seen;
        entries += call->share;
        known += call->seen / call->seen_at_site;
    }
    for (struct call_edge *call = calls; call < calls + count; call++)
        call->share *= known / entries;
}

static void count_calls(struct call_graph *graph)
{
    struct call_edge *calls = graph->calls.items;

    for (size_t i = 0, end; i < graph->calls.count; i = end) {
        for (end = i + 1; end < graph->calls.count; end++)
            if (call_instruction(&calls[end]) != call_instruction(&calls[i]))
                break;
        if (calls[i].seen > 0)
            share_out_site(&calls[i], end - i);
    }
    ARRAY_EACH(flow_function, &graph->functions)
        (*flow_function)->called = 0;
    ARRAY_EACH(call, &graph->calls)
        call->callee->called += flow_of(call);
}

static struct gradient mismatch_of(const struct flow_function *flow_function)
{
    double entries = entry_flow(flow_function) + UNSEEN_FLOW,
           calls = flow_function->called + UNSEEN_FLOW;
    double gap = log(entries / calls), doubt = 1 + pow(gap / CALL_TOLERANCE, 2);
    double weight = CALL_WEIGHT * MIN(1, MAX(entries, calls)) / (gap > 0 ? doubt * doubt : doubt);

    /* Both sides move in one round, so neither may go the whole way. */
    return (struct gradient){weight * gap, 1.5 * weight};
}

static void step(const struct call_graph *graph, struct flow_function *flow_function)
{
    struct gradient *gradients = xcalloc(flow_function->network.arcs.count, sizeof *gradients);

    set_own_forces(flow_function, gradients);
    add_call_forces(graph, flow_function, gradients);
    circulation_step(&flow_function->total, &flow_function->network, gradients);
    free(gradients);
}

void infer_flows(struct call_graph *graph)
{
    struct progress progress;

    progress_start(&progress, "rounds", ROUNDS);
    ARRAY_EACH(each, &graph->functions) {
        struct flow_function *flow_function = *each;

        estimate_costs(flow_function);
        circulation_init(&flow_function->total, &flow_function->network,
                         (flow_function->samples + UNSEEN_FLOW) /
                             (double)flow_function->cfg.instructions.count);
    }
    for (int round = 1; round <= ROUNDS; round++) {
        ARRAY_EACH(flow_function, &graph->functions)
            step(graph, *flow_function);
        count_calls(graph);
        ARRAY_EACH(flow_function, &graph->functions)
            if (round >= ROUNDS_ALONE && (*flow_function)->called > 0)
                (*flow_function)->mismatch = mismatch_of(*flow_function);
        progress_update(&progress, (uint64_t)round);
    }
    progress_finish(&progress);
}
