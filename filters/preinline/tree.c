#include "filters/preinline/tree.h"

#include "common/base/count.h"
#include "common/base/table.h"

struct known_node {
    struct {
        const struct context *callers;
        const struct name *name;
    } key;
    struct node *node;
};

/* In the call graph. */
struct vertex {
    struct node *first, *last;
    size_t next_edge, edge_end;
    bool is_called, is_visited;
};

struct edge {
    struct {
        const struct name *caller, *callee;
    } key;
    uint64_t weight;
};

struct builder {
    struct tree *tree;
    struct table known, edges;
    ARRAY(struct node *) nodes;
    struct vertex *vertices; /* By name id. */
};

static struct node *add_node(struct builder *builder, const struct context *callers,
                             const struct name *name)
{
    struct node *node = arena_alloc(&builder->tree->arena, sizeof *node);
    struct vertex *vertex = &builder->vertices[name->id];

    *node = (struct node){name, callers, .id = (uint32_t)builder->nodes.count};
    array_push(&builder->nodes, node);
    *(vertex->last ? &vertex->last->next_namesake : &vertex->first) = node;
    vertex->last = node;
    return node;
}

static struct known_node *entry_for(struct builder *builder, const struct context *callers,
                                    const struct name *name)
{
    return table_insert(&builder->known, &(struct known_node){.key = {callers, name}});
}

static uint64_t calls_from(const struct body *caller, struct location site,
                           const struct name *callee)
{
    const struct target *targets = caller->targets.items;
    size_t low = 0, high = caller->targets.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = location_compare(targets[middle].location, site);

        if (!order)
            order = name_compare(targets[middle].name, callee);
        if (!order)
            return targets[middle].count;
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    return 0;
}

/* A frame without a body gets its node here, and so is linked later in the same pass. */
static void link_to_caller(struct builder *builder, struct node *node)
{
    const struct frame *frame = &node->callers->frame;
    struct known_node *known = entry_for(builder, node->callers->parent, frame->name);

    if (!known->node)
        known->node = add_node(builder, node->callers->parent, frame->name);
    struct node *parent = known->node;

    node->next_sibling = parent->first_callee;
    parent->first_callee = node;
    if (parent->body)
        node->calls = MAX(node->calls, calls_from(parent->body, frame->location, node->name));
}

static void add_nodes(struct builder *builder, const struct profile *profile)
{
    ARRAY_EACH(each, &profile->functions) {
        const struct body *body = *each;
        struct node *node = add_node(builder, body->callers, body->name);
        struct known_node *known = entry_for(builder, body->callers, body->name);

        node->body = body;
        node->weight = body->total;
        node->calls = body->head ? body->head : body_entry_estimate(body);
        if (!known->node || known->node->weight < node->weight)
            known->node = node;
    }
    for (size_t i = 0; i < builder->nodes.count; i++)
        if (builder->nodes.items[i]->callers)
            link_to_caller(builder, builder->nodes.items[i]);
}

static void add_to_caller(struct builder *builder, struct node *caller, const struct node *callee)
{
    struct edge *edge =
        table_insert(&builder->edges, &(struct edge){.key = {caller->name, callee->name}});

    caller->weight = count_add(caller->weight, callee->weight);
    edge->weight = count_add(edge->weight, callee->calls);
    builder->vertices[callee->name->id].is_called |= caller->name != callee->name;
}

/* Leaves only the roots in builder->nodes. */
static void add_weights(struct builder *builder)
{
    size_t roots = 0;

    ARRAY_EACH(node, &builder->nodes)
        if (!(*node)->callers)
            builder->nodes.items[roots++] = *node;
    builder->nodes.count = roots;
    for (size_t i = 0; i < builder->nodes.count; i++)
        for (struct node *callee = builder->nodes.items[i]->first_callee; callee;
             callee = callee->next_sibling)
            array_push(&builder->nodes, callee);
    while (builder->nodes.count) {
        struct node *caller = builder->nodes.items[--builder->nodes.count];

        for (const struct node *callee = caller->first_callee; callee;
             callee = callee->next_sibling)
            add_to_caller(builder, caller, callee);
    }
    builder->nodes.count = roots;
}

/* A search that follows the heaviest calls first leaves the lighter ones to close the cycles. */
static int heaviest_of_each_caller_first(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;

    if (a->key.caller != b->key.caller)
        return COMPARE(a->key.caller->id, b->key.caller->id);
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return name_compare(a->key.callee, b->key.callee);
}

static void index_edges(struct builder *builder)
{
    table_sort(&builder->edges, heaviest_of_each_caller_first);
    for (size_t i = builder->edges.count; i-- > 0;) {
        const struct edge *edge = (const struct edge *)builder->edges.entries + i;
        struct vertex *caller = &builder->vertices[edge->key.caller->id];

        caller->next_edge = i;
        caller->edge_end = MAX(caller->edge_end, i + 1);
    }
}

/* Adds each function that the root reaches after all of its callees. */
static void visit(struct builder *builder, struct vertex *root)
{
    const struct edge *edges = builder->edges.entries;
    ARRAY(struct vertex *) path = {0};

    root->is_visited = true;
    array_push(&path, root);
    while (path.count) {
        struct vertex *vertex = array_last(&path);

        if (vertex->next_edge == vertex->edge_end) {
            array_push(&builder->tree->order, vertex->first);
            path.count--;
            continue;
        }
        struct vertex *callee = &builder->vertices[edges[vertex->next_edge++].key.callee->id];
        if (!callee->is_visited)
            array_push(&path, callee);
        callee->is_visited = true;
    }
    array_deinit(&path);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : name_compare(a->name, b->name);
}

static void order_functions(struct builder *builder)
{
    struct tree *tree = builder->tree;

    index_edges(builder);
    array_sort(&builder->nodes, heaviest_first);
    for (int is_called = 0; is_called <= 1; is_called++)
        ARRAY_EACH(node, &builder->nodes) {
            struct vertex *vertex = &builder->vertices[(*node)->name->id];

            if (!vertex->is_visited && vertex->is_called == is_called)
                visit(builder, vertex);
        }
    for (size_t i = 0, j = tree->order.count; i + 1 < j--; i++) {
        struct node *node = tree->order.items[i];

        tree->order.items[i] = tree->order.items[j];
        tree->order.items[j] = node;
    }
}

void tree_init(struct tree *tree, const struct profile *profile)
{
    struct builder builder = {tree, TABLE_OF(struct known_node), TABLE_OF(struct edge),
                              .vertices =
                                  xcalloc(profile->keys->names.count, sizeof *builder.vertices)};

    *tree = (struct tree){0};
    add_nodes(&builder, profile);
    tree->node_count = builder.nodes.count;
    add_weights(&builder);
    order_functions(&builder);
    table_deinit(&builder.known);
    table_deinit(&builder.edges);
    array_deinit(&builder.nodes);
    free(builder.vertices);
}

void tree_deinit(struct tree *tree)
{
    array_deinit(&tree->order);
    arena_deinit(&tree->arena);
}
