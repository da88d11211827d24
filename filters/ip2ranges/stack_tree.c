#include "filters/ip2ranges/stack_tree.h"

#include "common/addresses/sample_reader.h"
#include "common/base/count.h"

static struct code_address leaf_of(const struct record *record)
{
    return record->type == RECORD_IP ? (struct code_address){record->binary, record->address}
                                     : record->stack.items[0];
}

static uint32_t add_node(struct stack_tree *tree, struct code_address at, uint32_t parent,
                         bool is_leaf, uint64_t samples)
{
    struct stack_node *node =
        table_insert(&tree->nodes, &(struct stack_node){.key = {at, parent, is_leaf}});

    node->samples = count_add(node->samples, samples);
    return (uint32_t)(node - (struct stack_node *)tree->nodes.entries) + 1;
}

/* A sample in a library that is not ours still shows our calls that led there. */
static void take(struct stack_tree *tree, const struct record *record, struct writer *writer)
{
    const struct label *key = leaf_of(record).binary;
    uint32_t parent = 0;

    if (record->type == RECORD_SAMPLE && record->count)
        for (size_t i = record->stack.count - 1; i > 0; i--)
            parent = add_node(tree, record->stack.items[i], parent, false, record->count);
    if (!key || !binary_set_map_own(tree->files, label_text(key)).binary)
        writer_put(writer, record);
    else if (record->count)
        add_node(tree, leaf_of(record), parent, true, record->count);
}

void stack_tree_read(struct stack_tree *tree, struct binary_set *files, struct reader *reader,
                     struct writer *writer)
{
    struct sample_reader samples = {reader, writer, files, .wants_branches = false,
                                    .sampling = &tree->sampling};

    *tree = (struct stack_tree){files, .nodes = TABLE_OF(struct stack_node)};
    for (const struct record *record; (record = sample_reader_next(&samples));)
        take(tree, record, writer);
}

void stack_tree_deinit(struct stack_tree *tree)
{
    table_deinit(&tree->nodes);
    sampling_deinit(&tree->sampling);
}
