/* The contexts of a profile as a tree of calls, and its functions from callers to callees. */
#ifndef FILTERS_PREINLINE_TREE_H
#define FILTERS_PREINLINE_TREE_H

#include "filters/preinline/store.h"

typedef ARRAY(struct node *) node_array;

/* Links and weighs the nodes of a finished store. Returns the first node of each function, callers
 * first except around a cycle; the caller releases the array. */
node_array grow_tree(struct store *store);

#endif
