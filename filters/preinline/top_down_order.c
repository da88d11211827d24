#include "filters/preinline/top_down_order.h"

#include "common/base/count.h"
#include "common/base/table.h"

/* A longer cycle is broken where the search closes it, which keeps the time linear. */
enum { LONGEST_WEIGHED_CYCLE = 256 };

/* In the call graph. */
struct call_vertex {
    struct context_node *first;
    size_t next_edge, edge_end;
    size_t depth; /* Its position on the search's path, from 1; 0 when it is not on it. */
    bool is_called, is_ordered;
};

struct call_weight {
    struct {
        const struct name *caller, *callee;
    } key;
    uint64_t weight;
};

typedef ARRAY(struct call_vertex *) vertex_array;

struct order_builder {
    struct table edges;
    struct call_vertex *vertices; /* By name id. */
    node_array roots, order;
    vertex_array path;   /* Each vertex's next edge leads to the one after it. */
    vertex_array starts; /* Of searches to come, the last first. */
};

/* A frame without a function profile gets its node on the way, and is linked later in the same
 * pass. */
static void link_nodes(struct order_builder *builder, struct context_trie *trie)
{
    for (size_t i = 0; i < trie->nodes.count; i++) {
        struct context_node *node = trie->nodes.items[i];
        struct call_vertex *vertex = &builder->vertices[node->name->id];

        node->weight = node->total;
        node->next_namesake = vertex->first;
        vertex->first = node;
        if (!node->callers) {
            array_push(&builder->roots, node);
            continue;
        }
        struct context_node *caller = context_trie_caller(trie, node->callers);
        node->next_sibling = caller->first_callee;
        caller->first_callee = node;
    }
}

static void add_to_caller(struct order_builder *builder, struct context_node *caller,
                          const struct context_node *callee)
{
    struct call_weight *edge =
        table_insert(&builder->edges, &(struct call_weight){.key = {caller->name, callee->name}});

    caller->weight = count_add(caller->weight, callee->weight);
    edge->weight = count_add(edge->weight, callee->calls);
    builder->vertices[callee->name->id].is_called |= caller->name != callee->name;
}

static void add_weights(struct order_builder *builder)
{
    node_array by_depth = {0};

    ARRAY_EACH(root, &builder->roots)
        array_push(&by_depth, *root);
    for (size_t i = 0; i < by_depth.count; i++)
        for (struct context_node *callee = by_depth.items[i]->first_callee; callee;
             callee = callee->next_sibling)
            array_push(&by_depth, callee);
    while (by_depth.count) {
        struct context_node *caller = by_depth.items[--by_depth.count];

        for (const struct context_node *callee = caller->first_callee; callee;
             callee = callee->next_sibling)
            add_to_caller(builder, caller, callee);
    }
    array_deinit(&by_depth);
}

static int heaviest_of_each_caller_first(const void *left, const void *right)
{
    const struct call_weight *a = left, *b = right;

    if (a->key.caller != b->key.caller)
        return COMPARE(a->key.caller->id, b->key.caller->id);
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return name_compare(a->key.callee, b->key.callee);
}

static void index_edges(struct order_builder *builder)
{
    table_sort(&builder->edges, heaviest_of_each_caller_first);
    for (size_t i = builder->edges.count; i-- > 0;) {
        const struct call_weight *edge = (const struct call_weight *)builder->edges.entries + i;
        struct call_vertex *caller = &builder->vertices[edge->key.caller->id];

        caller->next_edge = i;
        caller->edge_end = MAX(caller->edge_end, i + 1);
    }
}

static const struct call_weight *next_edge(const struct order_builder *builder,
                                           const struct call_vertex *vertex)
{
    return (const struct call_weight *)builder->edges.entries + vertex->next_edge;
}

static void enter(struct order_builder *builder, struct call_vertex *vertex)
{
    array_push(&builder->path, vertex);
    vertex->depth = builder->path.count;
}

static struct call_vertex *leave(struct order_builder *builder)
{
    struct call_vertex *vertex = builder->path.items[--builder->path.count];

    vertex->depth = 0;
    return vertex;
}

/* A call to a function that was planned earlier cannot be inlined, so a cycle gives up its least
 * frequent call. The search goes back to that call's caller. */
static void break_cycle(struct order_builder *builder, const struct call_vertex *first)
{
    struct call_vertex **path = builder->path.items;
    size_t lightest = builder->path.count - 1;

    if (builder->path.count - first->depth < LONGEST_WEIGHED_CYCLE)
        for (size_t i = lightest; i-- >= first->depth;)
            if (next_edge(builder, path[i])->weight < next_edge(builder, path[lightest])->weight)
                lightest = i;
    path[lightest]->next_edge++;
    while (builder->path.count > lightest + 1)
        array_push(&builder->starts, leave(builder));
}

/* Adds each function that the start reaches after all of its callees. */
static void search_from(struct order_builder *builder, struct call_vertex *start)
{
    for (enter(builder, start); builder->path.count;) {
        struct call_vertex *vertex = array_last(&builder->path);

        if (vertex->next_edge == vertex->edge_end) {
            leave(builder)->is_ordered = true;
            array_push(&builder->order, vertex->first);
            continue;
        }
        struct call_vertex *callee = &builder->vertices[next_edge(builder, vertex)->key.callee->id];
        if (callee->is_ordered)
            vertex->next_edge++;
        else if (callee->depth)
            break_cycle(builder, callee);
        else
            enter(builder, callee);
    }
}

static void visit(struct order_builder *builder, struct call_vertex *root)
{
    for (array_push(&builder->starts, root); builder->starts.count;) {
        struct call_vertex *start = builder->starts.items[--builder->starts.count];

        if (!start->is_ordered)
            search_from(builder, start);
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct context_node *a = *(struct context_node *const *)left,
                              *b = *(struct context_node *const *)right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : name_compare(a->name, b->name);
}

static void order_functions(struct order_builder *builder)
{
    index_edges(builder);
    array_sort(&builder->roots, heaviest_first);
    for (int is_called = 0; is_called <= 1; is_called++)
        ARRAY_EACH(node, &builder->roots) {
            struct call_vertex *vertex = &builder->vertices[(*node)->name->id];

            if (vertex->is_called == is_called)
                visit(builder, vertex);
        }
    for (size_t i = 0, j = builder->order.count; i + 1 < j; i++) {
        struct context_node *node = builder->order.items[i];

        j--;
        builder->order.items[i] = builder->order.items[j];
        builder->order.items[j] = node;
    }
}

node_array top_down_order(struct context_trie *trie)
{
    struct order_builder builder = {
        .edges = TABLE_OF(struct call_weight),
        .vertices = xcalloc(trie->rest.keys->names.count, sizeof *builder.vertices)};

    link_nodes(&builder, trie);
    add_weights(&builder);
    order_functions(&builder);
    table_deinit(&builder.edges);
    array_deinit(&builder.roots);
    array_deinit(&builder.path);
    array_deinit(&builder.starts);
    free(builder.vertices);
    return builder.order;
}
