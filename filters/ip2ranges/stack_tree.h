/* Reads the stream: keeps the samples without branches that fell in our binaries, and passes on
 * everything else. */
#ifndef FILTERS_IP2RANGES_STACK_TREE_H
#define FILTERS_IP2RANGES_STACK_TREE_H

#include "common/addresses/binary_set.h"
#include "common/profile/sampling.h"
#include "common/stream/reader.h"
#include "common/stream/writer.h"

/* Stacks are merged into a tree from their outermost frames. A node follows its parent. */
struct stack_node {
    struct {
        struct code_address at;
        uint32_t parent;  /* Its position plus one, or 0. */
        uint32_t is_leaf; /* The address is where the sample fell, and not a return address. */
    } key;
    uint64_t samples; /* Of all the stacks that pass through it. */
};

struct stack_tree {
    struct binary_set *files; /* Borrowed. */
    struct table nodes;       /* Of struct stack_node. */
    struct sampling sampling;
};

void stack_tree_read(struct stack_tree *tree, struct binary_set *files, struct reader *reader,
                     struct writer *writer);
void stack_tree_deinit(struct stack_tree *tree);

#endif
