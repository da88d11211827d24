#include "filters/ip2ranges/laplacian.h"

#include "common/base/table.h"

/* A pivot with more neighbours than this links them with the ground, not with each other. */
enum { MAX_DEGREE = 48 };

struct laplacian_pair {
    struct laplacian_link key;
};

struct laplacian_node {
    ARRAY(struct neighbour) neighbours; /* Including those that are gone. */
    uint32_t degree;
    bool gone;
};

struct ordering {
    struct laplacian *system;
    struct laplacian_node *nodes;
    struct table pairs;
    /* Nodes by degree. One whose degree changes is queued again, and its old entry ignored. */
    ARRAY(uint32_t) queues[MAX_DEGREE + 2];
};

static void add_neighbour(struct laplacian_node *node, uint32_t other, uint32_t slot)
{
    array_push(&node->neighbours, (struct neighbour){other, slot});
    node->degree++;
}

static uint32_t slot_between(struct ordering *ordering, uint32_t a, uint32_t b)
{
    if (a == GROUND || b == GROUND)
        return a + b;

    size_t known = ordering->pairs.count;
    struct laplacian_pair *pair =
        table_insert(&ordering->pairs, &(struct laplacian_link){MIN(a, b), MAX(a, b)});
    uint32_t slot = (uint32_t)(ordering->system->node_count +
                               (pair - (struct laplacian_pair *)ordering->pairs.entries));

    if (ordering->pairs.count > known) {
        add_neighbour(&ordering->nodes[a], b, slot);
        add_neighbour(&ordering->nodes[b], a, slot);
    }
    return slot;
}

static uint32_t rank_of(const struct laplacian_node *node)
{
    return MIN(node->degree, MAX_DEGREE + 1);
}

static void enqueue(struct ordering *ordering, uint32_t node)
{
    uint32_t rank = rank_of(&ordering->nodes[node]);

    array_push(&ordering->queues[rank], node);
}

static uint32_t take_loneliest(struct ordering *ordering)
{
    for (size_t rank = 0; rank < COUNT_OF(ordering->queues); rank++) {
        while (ordering->queues[rank].count) {
            uint32_t node = ordering->queues[rank].items[--ordering->queues[rank].count];

            if (!ordering->nodes[node].gone && rank_of(&ordering->nodes[node]) == rank)
                return node;
        }
    }
    return GROUND;
}

static void eliminate(struct ordering *ordering, uint32_t number)
{
    struct laplacian *system = ordering->system;
    struct laplacian_node *node = &ordering->nodes[number];
    size_t first = system->neighbours.count;

    node->gone = true;
    array_push(&system->pivots, (struct pivot){number, node->degree});
    ARRAY_EACH(neighbour, &node->neighbours)
        if (!ordering->nodes[neighbour->node].gone)
            array_push(&system->neighbours, *neighbour);
    array_deinit(&node->neighbours);

    const struct neighbour *around = system->neighbours.items;

    for (size_t i = first; node->degree <= MAX_DEGREE && i < system->neighbours.count; i++)
        for (size_t j = first; j < i; j++)
            array_push(&system->fills, slot_between(ordering, around[i].node, around[j].node));
    for (size_t i = first; i < system->neighbours.count; i++) {
        ordering->nodes[around[i].node].degree--;
        enqueue(ordering, around[i].node);
    }
}

void laplacian_init(struct laplacian *system, size_t node_count, const struct laplacian_link *links,
                    size_t link_count)
{
    struct ordering ordering = {system, xcalloc(node_count, sizeof(struct laplacian_node)),
                                .pairs = TABLE_OF(struct laplacian_pair)};

    *system = (struct laplacian){node_count, link_count,
                                 .slot_of_link = xcalloc(link_count, sizeof(uint32_t))};
    array_reserve(&system->neighbours, link_count);
    array_reserve(&system->fills, node_count);
    for (size_t i = 0; i < link_count; i++)
        system->slot_of_link[i] = slot_between(&ordering, links[i].a, links[i].b);
    for (uint32_t node = GROUND + 1; node < node_count; node++)
        enqueue(&ordering, node);
    for (uint32_t node; (node = take_loneliest(&ordering)) != GROUND;)
        eliminate(&ordering, node);
    system->slot_count = node_count + ordering.pairs.count;
    for (size_t rank = 0; rank < COUNT_OF(ordering.queues); rank++)
        array_deinit(&ordering.queues[rank]);
    table_deinit(&ordering.pairs);
    free(ordering.nodes);
}

void laplacian_deinit(struct laplacian *system)
{
    free(system->slot_of_link);
    array_deinit(&system->pivots);
    array_deinit(&system->neighbours);
    array_deinit(&system->fills);
}

/* Hands each pivot's current and conductances on to its neighbours. Nothing is subtracted, so
 * conductances of very different sizes lose no precision. Afterwards the pivot's slots hold the
 * shares in which its potential follows its neighbours'. */
static void sweep_forward(const struct laplacian *system, double *slots, double *values)
{
    const struct neighbour *around = system->neighbours.items;
    const uint32_t *fill = system->fills.items;

    ARRAY_EACH(pivot, &system->pivots) {
        bool exact = pivot->degree <= MAX_DEGREE;
        double grounded = slots[pivot->node], total = grounded;

        for (size_t i = 0; i < pivot->degree; i++)
            total += slots[around[i].slot];

        double resistance = total > 0 ? 1 / total : 0;

        for (size_t i = 0; i < pivot->degree; i++) {
            double conductance = slots[around[i].slot], share = conductance * resistance;

            slots[around[i].slot] = share;
            values[around[i].node] += share * values[pivot->node];
            slots[around[i].node] += share * (exact ? grounded : total - conductance);
            for (size_t j = 0; exact && j < i; j++)
                slots[*fill++] += conductance * slots[around[j].slot];
        }
        values[pivot->node] *= resistance;
        around += pivot->degree;
    }
}

static void sweep_back(const struct laplacian *system, const double *slots, double *values)
{
    const struct neighbour *around = system->neighbours.items + system->neighbours.count;

    for (size_t i = system->pivots.count; i-- > 0;) {
        const struct pivot *pivot = &system->pivots.items[i];

        around -= pivot->degree;
        for (size_t j = 0; j < pivot->degree; j++)
            values[pivot->node] += slots[around[j].slot] * values[around[j].node];
    }
}

void laplacian_solve(const struct laplacian *system, const double *conductances, double *values)
{
    double *slots = xcalloc(system->slot_count, sizeof *slots);

    for (size_t i = 0; i < system->link_count; i++)
        slots[system->slot_of_link[i]] += conductances[i];
    sweep_forward(system, slots, values);
    sweep_back(system, slots, values);
    values[GROUND] = 0;
    free(slots);
}
