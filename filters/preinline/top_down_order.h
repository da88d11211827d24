/* The contexts of a profile as a tree of calls, and its functions from callers to callees. */
#ifndef FILTERS_PREINLINE_TOP_DOWN_ORDER_H
#define FILTERS_PREINLINE_TOP_DOWN_ORDER_H

#include "filters/preinline/context_trie.h"

typedef ARRAY(struct context_node *) node_array;

/* Links and weighs the nodes of a finished trie. Returns the first node of each function, callers
 * first except around a cycle; the caller releases the array. */
node_array top_down_order(struct context_trie *trie);

#endif
