/* Callers and inlinees as one tree of functions, without call sites, for flame graphs. */
#ifndef FILTERS_EXPLAIN_TREE_H
#define FILTERS_EXPLAIN_TREE_H

#include "common/base/table.h"
#include "common/profile/profile.h"

enum { TREE_SIDES = 2 };

/* Nodes are numbered from 1, parents first; 0 is the root. */
struct node {
    struct {
        uint64_t parent;
        const struct name *name;
    } key;
    uint64_t own[TREE_SIDES];
};

/* Adds a finalized profile to one side of a TABLE_OF(struct node). */
void tree_add(struct table *tree, const struct profile *profile, size_t side);

static inline const struct node *tree_node(const struct table *tree, uint64_t number)
{
    return number ? (const struct node *)tree->entries + number - 1 : NULL;
}

#endif
