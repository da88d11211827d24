/* Decides, from callers to callees, which contexts are inlined. Every other context joins the
 * profile of its function, and brings its callees along to be decided there. */
#ifndef FILTERS_PREINLINE_DECIDE_H
#define FILTERS_PREINLINE_DECIDE_H

#include "filters/preinline/function_sizes.h"
#include "filters/preinline/top_down_order.h"

struct preinline_input {
    struct context_trie trie;
    node_array order; /* From top_down_order. */
    struct function_sizes code;
};

struct inline_policy {
    uint64_t cold, hottest; /* Counts of calls. */
    uint64_t growth;        /* How many times its size a function may grow to. */
    bool lto;               /* The compiler can inline across compilation units. */
    /* A context that weighs less is not inlined, and a function that does is left out. */
    uint64_t floor;
};

/* Fills the empty profile `out` with base profiles and the contexts to inline, and finalizes it.
 * Returns how many functions were left out. */
uint64_t decide_inlining(struct profile *out, const struct preinline_input *program,
                         const struct inline_policy *policy);

#endif
