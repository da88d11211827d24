#include "filters/ip2ranges/stack_tree.h"

#include "common/base/count.h"
#include "common/base/progress.h"

struct declared {
    const struct label *key;
};

/* Of the binaries that are merely found, symbolize takes those with debug information. */
struct binary_mapping stack_tree_mapping(const struct stack_tree *tree, const struct label *key)
{
    struct binary_mapping mapping = {0};

    if (key)
        mapping = binary_set_map(tree->files, label_text(key));
    if (mapping.binary && tree->files->searches &&
        !binary_set_has_debug_info(tree->files, mapping.binary))
        mapping.binary = NULL;
    return mapping;
}

static struct code_address leaf_of(const struct record *record)
{
    return record->type == RECORD_IP ? (struct code_address){record->binary, record->address}
                                     : record->stack.items[0];
}

static uint32_t add_node(struct stack_tree *tree, struct code_address place, uint32_t parent,
                         bool is_leaf, uint64_t samples)
{
    struct stack_node *node =
        table_insert(&tree->nodes, &(struct stack_node){.key = {place, parent, is_leaf}});

    node->samples = count_add(node->samples, samples);
    return (uint32_t)(node - (struct stack_node *)tree->nodes.entries) + 1;
}

/* A sample in a library that is not ours still shows our calls that led there. */
static void take(struct stack_tree *tree, const struct record *record, struct writer *writer)
{
    uint32_t parent = 0;

    if (record->type == RECORD_SAMPLE && record->count)
        for (size_t i = record->stack.count - 1; i > 0; i--)
            parent = add_node(tree, record->stack.items[i], parent, false, record->count);
    if (!stack_tree_mapping(tree, leaf_of(record).binary).binary)
        writer_put(writer, record);
    else if (record->count)
        add_node(tree, leaf_of(record), parent, true, record->count);
}

static bool must_wait(const struct stack_tree *tree, const struct record *record)
{
    const struct label *key = leaf_of(record).binary;

    return tree->files->searches && key && !table_find(&tree->declared, (const void *)&key) &&
           is_build_id(label_text(key));
}

static void keep_waiting(struct stack_tree *tree, struct record record)
{
    if (record.type == RECORD_SAMPLE)
        record.stack.items = arena_copy(&tree->waiting_stacks, record.stack.items,
                                        record.stack.count * sizeof *record.stack.items);
    array_push(&tree->waiting, record);
}

static bool lacks_branches(const struct record *record)
{
    return record->type == RECORD_IP ||
           (record->type == RECORD_SAMPLE && record->stack.count && !record->branches.count);
}

void stack_tree_read(struct stack_tree *tree, struct binary_set *files, struct reader *reader,
                     struct writer *writer)
{
    struct progress progress;
    uint64_t records = 0;

    *tree = (struct stack_tree){files, TABLE_OF(struct stack_node),
                                .declared = TABLE_OF(struct declared)};
    progress_start(&progress, "records", 0);
    for (const struct record *record; (record = reader_next(reader));) {
        if (record->type == RECORD_BINARY) {
            binary_set_declare(files, label_text(record->binary), label_text(record->label));
            table_insert(&tree->declared, (const void *)&record->binary);
        }
        if (!lacks_branches(record))
            writer_put(writer, record);
        else if (must_wait(tree, record))
            keep_waiting(tree, *record);
        else
            take(tree, record, writer);
        progress_update(&progress, ++records);
    }
    ARRAY_EACH(record, &tree->waiting)
        take(tree, record, writer);
    progress_finish(&progress);
}

void stack_tree_deinit(struct stack_tree *tree)
{
    table_deinit(&tree->nodes);
    table_deinit(&tree->declared);
    array_deinit(&tree->waiting);
    arena_deinit(&tree->waiting_stacks);
}
