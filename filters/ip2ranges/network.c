#include "filters/ip2ranges/network.h"

static const double MAX_GROWTH = 4, LEAST_SHARE = 1e-7;

struct hub {
    const uint32_t *key; /* The shared list of successors. */
    uint32_t count, node;
};

static void add_arc(struct network *network, uint32_t from, uint32_t to, enum arc_kind kind)
{
    array_push(&network->arcs, (struct arc){from, to, kind});
}

static uint32_t hub_for(struct network *network, struct table *hubs, const struct block *block)
{
    struct hub *hub = table_insert(hubs, &block->successors);

    if (!hub->node)
        *hub = (struct hub){hub->key, block->successor_count, (uint32_t)network->node_count++};
    return hub->node;
}

static void add_edges(struct network *network, struct table *hubs, size_t number)
{
    const struct block *block = &network->cfg->blocks.items[number];
    bool indirect = block->ending == BLOCK_SWITCHES || block->ending == BLOCK_GUESSES;

    if (indirect && block->successor_count)
        add_arc(network, node_after(number), hub_for(network, hubs, block), ARC_TO_HUB);
    for (size_t i = 0; !indirect && i < block->successor_count; i++) {
        bool falls = block->ending != BLOCK_JUMPS && i == 0 && block->successors[i] == number + 1;

        add_arc(network, node_after(number), node_before(block->successors[i]),
                falls ? ARC_FALL : ARC_TAKEN);
    }
    if (block->leaves || !block->successor_count)
        add_arc(network, node_after(number), OUTSIDE, ARC_EXIT);
}

static void add_arcs(struct network *network)
{
    const struct cfg *cfg = network->cfg;
    struct table hubs = TABLE_OF(struct hub);

    for (size_t i = 0; i < cfg->blocks.count; i++)
        add_arc(network, node_before(i), node_after(i), ARC_BLOCK);
    network->entry_arc = (uint32_t)network->arcs.count;
    add_arc(network, OUTSIDE, node_before(cfg->entry), ARC_ENTRY);
    for (size_t i = 0; i < cfg->blocks.count; i++)
        if (cfg->blocks.items[i].orphan || cfg->blocks.items[i].ending == BLOCK_PADDING)
            add_arc(network, OUTSIDE, node_before(i), ARC_STRAY);
    for (size_t i = 0; i < cfg->blocks.count; i++)
        add_edges(network, &hubs, i);
    TABLE_EACH(struct hub, hub, &hubs)
        for (size_t i = 0; i < hub->count; i++)
            add_arc(network, hub->node, node_before(hub->key[i]), ARC_FROM_HUB);
    table_deinit(&hubs);
}

void network_init(struct network *network, const struct cfg *cfg)
{
    *network = (struct network){.cfg = cfg, .node_count = node_before(cfg->blocks.count)};
    add_arcs(network);

    struct laplacian_link *links = xcalloc(network->arcs.count, sizeof *links);

    for (size_t i = 0; i < network->arcs.count; i++)
        links[i] = (struct laplacian_link){network->arcs.items[i].from, network->arcs.items[i].to};
    laplacian_init(&network->laplacian, network->node_count, links, network->arcs.count);
    free(links);
}

void network_deinit(struct network *network)
{
    array_deinit(&network->arcs);
    laplacian_deinit(&network->laplacian);
}

void circulation_init(struct circulation *circulation, const struct network *network, double flow)
{
    circulation->flows = xcalloc(network->arcs.count, sizeof(double));
    circulation->potentials = xcalloc(network->node_count, sizeof(double));
    circulation->least = flow * LEAST_SHARE;
    for (size_t i = 0; i < network->arcs.count; i++)
        circulation->flows[i] = flow;
}

void circulation_deinit(struct circulation *circulation)
{
    free(circulation->flows);
    free(circulation->potentials);
    *circulation = (struct circulation){0};
}

static double drop_along(const struct arc *arc, const double *potentials)
{
    return potentials[arc->from] - potentials[arc->to];
}

/* Each arc alone would move to its `wanted` flow, and leave an excess at its ends. The potentials,
 * which are the constraints' Lagrange multipliers, rise until that excess drains away. */
void circulation_step(struct circulation *circulation, const struct network *network,
                      const struct gradient *gradients)
{
    size_t count = network->arcs.count;
    const struct arc *arcs = network->arcs.items;
    double *flows = circulation->flows;
    double *wanted = xcalloc(2 * count + network->node_count, sizeof *wanted);
    double *conductances = wanted + count, *excess = conductances + count;

    for (size_t i = 0; i < count; i++) {
        double slope =
            gradients[i].slope + flows[i] * drop_along(&arcs[i], circulation->potentials);
        /* An arc that is pushed down stiffens, so that it cannot want to pass zero. */
        double give = flows[i] / (gradients[i].curvature - MIN(slope, 0));

        wanted[i] = flows[i] + give * slope;
        conductances[i] = give * flows[i];
        excess[arcs[i].from] -= wanted[i];
        excess[arcs[i].to] += wanted[i];
    }
    laplacian_solve(&network->laplacian, conductances, excess);
    for (size_t i = 0; i < count; i++) {
        double flow = wanted[i] + conductances[i] * drop_along(&arcs[i], excess);

        flow = MAX(MIN(flow, flows[i] * MAX_GROWTH), flows[i] / MAX_GROWTH);
        flows[i] = MAX(flow, circulation->least);
    }
    for (size_t i = 0; i < network->node_count; i++)
        circulation->potentials[i] += excess[i];
    free(wanted);
}
