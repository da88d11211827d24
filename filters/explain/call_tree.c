#include "filters/explain/call_tree.h"

#include "common/base/count.h"
#include "filters/explain/loaded_profile.h"

struct call_tree_builder {
    struct table *tree;
    size_t side;
    uint64_t *node_by_context; /* 0 until it is known. */
    context_path pending;
};

static uint64_t child_of(struct table *tree, uint64_t parent, const struct name *name)
{
    const struct call_tree_node *node =
        table_insert(tree, &(struct call_tree_node){.key = {parent, name}});

    return (uint64_t)(node - (const struct call_tree_node *)tree->entries) + 1;
}

static uint64_t node_of_callers(struct call_tree_builder *builder, const struct context *context)
{
    for (; context && !builder->node_by_context[context->id]; context = context->parent)
        array_push(&builder->pending, context);
    uint64_t node = context ? builder->node_by_context[context->id] : 0;
    while (builder->pending.count) {
        context = builder->pending.items[--builder->pending.count];
        node = child_of(builder->tree, node, context->frame.name);
        builder->node_by_context[context->id] = node;
    }
    return node;
}

static void add_samples(struct call_tree_builder *builder, uint64_t parent,
                        const struct function_samples *samples)
{
    uint64_t number = child_of(builder->tree, parent, samples->name);
    uint64_t *own =
        &((struct call_tree_node *)builder->tree->entries)[number - 1].own[builder->side];

    *own = count_add(*own, function_samples_own_count(samples));
    ARRAY_EACH(inlinee, &samples->inlinees)
        add_samples(builder, number, *inlinee);
}

void call_tree_add(struct table *tree, const struct profile *profile, size_t side)
{
    struct call_tree_builder builder = {
        tree, side, .node_by_context = xcalloc(profile->keys->contexts.count, sizeof(uint64_t))};

    ARRAY_EACH(function, &profile->functions)
        add_samples(&builder, node_of_callers(&builder, (*function)->callers), *function);
    free(builder.node_by_context);
    array_deinit(&builder.pending);
}
