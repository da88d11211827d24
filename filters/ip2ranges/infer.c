/* Three kinds of evidence act on the arcs, as forces: the samples, a weak prior on which way
 * branches go, and that a function is entered as often as it is called. */
#include "filters/ip2ranges/infer.h"

#include "common/base/progress.h"
#include "filters/ip2ranges/costs.h"

#include <math.h>

/* Calls come into play once the flows have the right order of magnitude. */
enum { ROUNDS = 28, ROUNDS_ALONE = 6 };

/* A site's samples are a Poisson draw around flow * cost * luck, where luck is far from 1: most
 * sites retire in a group and draw nothing, and a few stall for hundreds of cycles. So however many
 * samples a site has, it pushes its block down by at most VOTE and up by at most VOTE / STALL. */
static const double VOTE = 0.3, STALL = 0.2;

/* In samples: what a way out of a block is credited with before any is taken. This is what keeps a
 * block without samples above zero, and splits a flow where the samples say nothing. */
static const double LIKELY_WAY = 0.05, OTHER_WAY = 0.03, CASE_WAY = 0.015, FATAL_WAY = 0.002,
                    ENTRY_WAY = 0.01;

/* Arriving at a landing pad costs about this many instructions in the function itself. */
static const double STRAY_COST = 10;

/* Calls weigh as much as a hundred sites, until they differ from the entries by about this
 * logarithm. Too few calls lose their weight soonest, as there may be callers that are not known.
 * Flows below UNSEEN_FLOW draw too few samples to be told from none. */
static const double CALL_WEIGHT = 40, CALL_TOLERANCE = 0.8, UNSEEN_FLOW = 0.02;

static const double LEAST_STIFFNESS = 0.001;

static struct force sample_force(const struct site *sites, size_t count, double flow)
{
    struct force force = {.stiffness = LEAST_STIFFNESS};

    for (const struct site *site = sites; site < sites + count; site++) {
        double expected = flow * site->cost;
        double weight = VOTE / (VOTE + expected + STALL * site->samples);

        force.pull += weight * (site->samples - expected);
        force.stiffness += weight * site->samples;
    }
    return force;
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
static void set_way_forces(const struct routine *routine, size_t first, size_t end,
                           struct force *forces)
{
    const double *flows = routine->total.flows;
    double credits = 0, flow = 0;

    for (size_t i = first; i < end; i++) {
        double credit = credit_of(&routine->cfg, &routine->network.arcs.items[i]);

        forces[i] = (struct force){credit, end - first > 1 ? credit : LEAST_STIFFNESS};
        credits += credit;
        flow += flows[i];
    }
    for (size_t i = first; i < end; i++)
        forces[i].pull -= credits * flows[i] / flow;
}

static void set_own_forces(const struct routine *routine, struct force *forces)
{
    const struct arc *arcs = routine->network.arcs.items;
    const double *flows = routine->total.flows;

    for (size_t i = 0, end; i < routine->network.arcs.count; i = end) {
        end = i + 1;
        if (arcs[i].kind == ARC_BLOCK) {
            const struct block *block = &routine->cfg.blocks.items[i];

            forces[i] = sample_force(&routine->sites[block->first], block->count, flows[i]);
        } else if (arcs[i].kind == ARC_ENTRY) {
            forces[i] = (struct force){ENTRY_WAY, ENTRY_WAY};
        } else if (arcs[i].kind == ARC_STRAY) {
            forces[i] = (struct force){FATAL_WAY - STRAY_COST * flows[i], FATAL_WAY};
        } else {
            while (end < routine->network.arcs.count && arcs[end].from == arcs[i].from)
                end++;
            set_way_forces(routine, i, end, forces);
        }
    }
}

static double flow_of(const struct call *call)
{
    return call->caller->total.flows[call->arc] * call->share;
}

static void add_call_forces(const struct program *program, const struct routine *routine,
                            struct force *forces)
{
    struct call_list calls = routine_calls(program, routine);

    forces[routine->network.entry_arc].pull -= routine->mismatch.pull;
    forces[routine->network.entry_arc].stiffness += routine->mismatch.stiffness;
    ARRAY_EACH(call, &calls) {
        double part = flow_of(call) / (call->callee->called + UNSEEN_FLOW);

        forces[call->arc].pull += part * call->callee->mismatch.pull;
        forces[call->arc].stiffness += part * call->callee->mismatch.stiffness;
    }
}

/* Stacks measure time, not calls: a quick callee is called more often than they suggest. So each
 * callee's entries are split among its callers by time, and then compared at each site. */
static void share_out_site(struct call *calls, size_t count)
{
    double entries = 0, known = 0;

    for (struct call *call = calls; call < calls + count; call++) {
        call->share = routine_entries(call->callee) * call->seen / call->callee->seen;
        entries += call->share;
        known += call->seen / call->seen_at_site;
    }
    for (struct call *call = calls; call < calls + count; call++)
        call->share *= known / entries;
}

static void count_calls(struct program *program)
{
    struct call *calls = program->calls.items;

    for (size_t i = 0, end; i < program->calls.count; i = end) {
        for (end = i + 1; end < program->calls.count; end++)
            if (call_instruction(&calls[end]) != call_instruction(&calls[i]))
                break;
        if (calls[i].seen > 0)
            share_out_site(&calls[i], end - i);
    }
    ARRAY_EACH(routine, &program->routines)
        (*routine)->called = 0;
    ARRAY_EACH(call, &program->calls)
        call->callee->called += flow_of(call);
}

static struct force mismatch_of(const struct routine *routine)
{
    double entries = routine_entries(routine) + UNSEEN_FLOW, calls = routine->called + UNSEEN_FLOW;
    double gap = log(entries / calls), doubt = 1 + pow(gap / CALL_TOLERANCE, 2);
    double weight = CALL_WEIGHT * MIN(1, MAX(entries, calls)) / (gap > 0 ? doubt * doubt : doubt);

    /* Both sides move in one round, so neither may go the whole way. */
    return (struct force){weight * gap, 1.5 * weight};
}

static void step(const struct program *program, struct routine *routine)
{
    struct force *forces = xcalloc(routine->network.arcs.count, sizeof *forces);

    set_own_forces(routine, forces);
    add_call_forces(program, routine, forces);
    circulation_step(&routine->total, &routine->network, forces);
    free(forces);
}

void infer_flows(struct program *program)
{
    struct progress progress;

    progress_start(&progress, "rounds", ROUNDS);
    ARRAY_EACH(each, &program->routines) {
        struct routine *routine = *each;

        estimate_costs(routine);
        circulation_init(&routine->total, &routine->network,
                         (routine->samples + UNSEEN_FLOW) /
                             (double)routine->cfg.instructions.count);
    }
    for (int round = 1; round <= ROUNDS; round++) {
        ARRAY_EACH(routine, &program->routines)
            step(program, *routine);
        count_calls(program);
        ARRAY_EACH(routine, &program->routines)
            if (round >= ROUNDS_ALONE && (*routine)->called > 0)
                (*routine)->mismatch = mismatch_of(*routine);
        progress_update(&progress, (uint64_t)round);
    }
    progress_finish(&progress);
}
