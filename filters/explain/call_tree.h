/* Callers and inlinees as one tree of functions, without call sites, for flame graphs. */
#ifndef FILTERS_EXPLAIN_CALL_TREE_H
#define FILTERS_EXPLAIN_CALL_TREE_H

#include "common/base/table.h"
#include "common/profile/profile.h"

/* A side is one of the profiles that are compared: the base, then the test. */
enum { MOST_SIDES = 2 };

/* Nodes are numbered from 1, parents first; 0 is the root. */
struct call_tree_node {
    struct {
        uint64_t parent;
        const struct name *name;
    } key;
    uint64_t own[MOST_SIDES];
};

/* Adds a finalized profile to one side of a TABLE_OF(struct call_tree_node). */
void call_tree_add(struct table *tree, const struct profile *profile, size_t side);

static inline const struct call_tree_node *call_tree_at(const struct table *tree, uint64_t number)
{
    return number ? (const struct call_tree_node *)tree->entries + number - 1 : NULL;
}

#endif
