/* The contexts of a profile as a tree of calls, and its functions from callers to callees. */
#ifndef PREINLINE_TREE_H
#define PREINLINE_TREE_H

#include "common/profile/profile.h"

/* A function in one context. Several stand for one only if it has several checksums. */
struct node {
    const struct name *name;
    const struct context *callers;
    const struct body *body; /* NULL for a frame that has no samples of its own. */
    struct node *first_callee, *next_sibling;
    struct node *next_namesake;
    uint64_t calls;  /* How often it was entered. */
    uint64_t weight; /* Its total, with those of its callees. */
    uint32_t id;
};

struct tree {
    /* The first node of each function. Callers come first, except around a cycle. */
    ARRAY(struct node *) order;
    size_t node_count;
    struct arena arena;
};

/* The profile must be settled, and outlive the tree. */
void tree_init(struct tree *tree, const struct profile *profile);
void tree_deinit(struct tree *tree);

#endif
