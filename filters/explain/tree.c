#include "filters/explain/tree.h"

#include "common/base/count.h"
#include "filters/explain/subject.h"

struct growth {
    struct table *tree;
    size_t side;
    uint64_t *node_by_context; /* 0 until it is known. */
    context_path pending;
};

static uint64_t child_of(struct table *tree, uint64_t parent, const struct name *name)
{
    const struct node *node = table_insert(tree, &(struct node){.key = {parent, name}});

    return (uint64_t)(node - (const struct node *)tree->entries) + 1;
}

static uint64_t node_of_callers(struct growth *growth, const struct context *context)
{
    for (; context && !growth->node_by_context[context->id]; context = context->parent)
        array_push(&growth->pending, context);
    uint64_t node = context ? growth->node_by_context[context->id] : 0;
    while (growth->pending.count) {
        context = growth->pending.items[--growth->pending.count];
        node = child_of(growth->tree, node, context->frame.name);
        growth->node_by_context[context->id] = node;
    }
    return node;
}

static void add_samples(struct growth *growth, uint64_t parent,
                        const struct function_samples *samples)
{
    uint64_t number = child_of(growth->tree, parent, samples->name);
    uint64_t *own = &((struct node *)growth->tree->entries)[number - 1].own[growth->side];

    *own = count_add(*own, function_samples_own_count(samples));
    ARRAY_EACH(inlinee, &samples->inlinees)
        add_samples(growth, number, *inlinee);
}

void tree_add(struct table *tree, const struct profile *profile, size_t side)
{
    struct growth growth = {
        tree, side, .node_by_context = xcalloc(profile->keys->contexts.count, sizeof(uint64_t))};

    ARRAY_EACH(function, &profile->functions)
        add_samples(&growth, node_of_callers(&growth, (*function)->callers), *function);
    free(growth.node_by_context);
    array_deinit(&growth.pending);
}
