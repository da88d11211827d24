#include "filters/ip2ranges/sampled_binary.h"

/* Code without frame pointers leaves anything at all on stacks. */
static const struct instruction *calling_instruction(const struct sampled_binary *sampled,
                                                     const struct stack_node *node)
{
    const struct instruction *call = NULL;
    uint64_t address;

    if (mapping_to_address(&sampled->mapping, node->key.at.address - 1, &address))
        call = binary_instruction_before(sampled->mapping.binary, address + 1);
    return call && instruction_is_call(call) ? call : NULL;
}

/* A walk of frame pointers misses the caller of code that has no frame. Other unwinders do not. */
static bool shows_caller(struct sampled_binary *sampled, const struct stack_frame *frame)
{
    struct flow_function *flow_function = frame->flow_function;

    if (frame->caller && frame_instruction(&sampled->frames.items[frame->caller - 1])->target ==
                             flow_function->cfg.function->entry)
        return true;
    if (!flow_function->analysis)
        flow_function->analysis =
            analyze_frames(flow_function->cfg.function, &sampled->graph.analyses);
    return flow_function->analysis->framed[frame->position];
}

/* Returns the new frame's position plus one, or 0 if the node is of no use. */
static uint32_t add_frame(struct sampled_binary *sampled, const struct stack_node *node,
                          uint32_t caller)
{
    const struct instruction *instruction =
        node->key.is_leaf
            ? fit_add_ip(&sampled->fit, &sampled->mapping, node->key.at.address, node->samples)
            : calling_instruction(sampled, node);

    if (!instruction)
        return 0;

    struct function *function = binary_function_at(sampled->mapping.binary, instruction->address);
    struct flow_function *flow_function = call_graph_function(&sampled->graph, function);
    struct stack_frame frame = {
        flow_function, (uint32_t)(instruction - flow_function->cfg.instructions.items), caller,
        (double)node->samples / sampled->weight, .is_leaf = node->key.is_leaf};

    if (frame.is_leaf) {
        flow_function->by_instruction[frame.position].samples += frame.samples;
        flow_function->samples += frame.samples;
    }
    frame.lost_caller = node->key.parent && !shows_caller(sampled, &frame);
    sampled->has_stacks |= caller && !frame.lost_caller;
    array_push(&sampled->frames, frame);
    return (uint32_t)sampled->frames.count;
}

/* A binary is kept if a sample fell in it. */
static void find_binaries(struct table *binaries, const struct stack_tree *tree)
{
    TABLE_EACH(struct stack_node, node, &tree->nodes) {
        if (!node->key.is_leaf)
            continue;

        struct sampled_binary *sampled = table_insert(binaries, (const void *)&node->key.at.binary);

        if (!sampled->mapping.binary) {
            sampled->mapping = binary_set_map_own(tree->files, label_text(sampled->key));
            sampled->weight = sampling_weight_of(&tree->sampling, label_text(sampled->key));
            call_graph_init(&sampled->graph, sampled->mapping.binary);
        }
    }
}

static void add_frames(struct table *binaries, const struct stack_tree *tree)
{
    const struct stack_node *nodes = tree->nodes.entries;
    uint32_t *frame_of = xcalloc(tree->nodes.count, sizeof *frame_of);

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct label *key = nodes[i].key.at.binary;
        struct sampled_binary *sampled = table_find(binaries, (const void *)&key);
        uint32_t parent = nodes[i].key.parent;
        bool within = parent && nodes[parent - 1].key.at.binary == key;

        if (sampled)
            frame_of[i] = add_frame(sampled, &nodes[i], within ? frame_of[parent - 1] : 0);
    }
    free(frame_of);
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct sampled_binary *)a)->key->text,
                  ((const struct sampled_binary *)b)->key->text);
}

void sampled_binaries_init(struct table *binaries, const struct stack_tree *tree)
{
    *binaries = TABLE_OF(struct sampled_binary);
    find_binaries(binaries, tree);
    table_sort(binaries, by_key);
    add_frames(binaries, tree);
    TABLE_EACH(struct sampled_binary, sampled, binaries) {
        fit_require(&sampled->fit, &sampled->mapping, sampled->key);
        call_graph_link(&sampled->graph);
    }
}

void sampled_binary_deinit(struct sampled_binary *sampled)
{
    call_graph_deinit(&sampled->graph);
    array_deinit(&sampled->frames);
}
