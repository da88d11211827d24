/* Decides, from callers to callees, which contexts are inlined. Every other context joins the
 * profile of its function, and brings its callees along to be decided there. */
#ifndef FILTERS_PREINLINE_PLAN_H
#define FILTERS_PREINLINE_PLAN_H

#include "filters/preinline/code.h"
#include "filters/preinline/tree.h"

struct program {
    struct store store;
    node_array order; /* From grow_tree. */
    struct code code;
};

struct policy {
    uint64_t cold, hottest; /* Counts of calls. */
    uint64_t growth;        /* How many times its size a function may grow to. */
    bool lto;               /* The compiler can inline across compilation units. */
    /* A context that weighs less is not inlined, and a function that does is left out. */
    uint64_t floor;
};

/* Fills the empty profile `out` with base profiles and the contexts to inline, and settles it.
 * Returns how many functions were left out. */
uint64_t plan_inlining(struct profile *out, const struct program *program,
                       const struct policy *policy);

#endif
