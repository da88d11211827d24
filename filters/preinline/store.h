/* The input profile. Contexts are very many and mostly tiny, so their records are kept packed, at a
 * few bytes each, until it is known which body of the result they join. */
#ifndef FILTERS_PREINLINE_STORE_H
#define FILTERS_PREINLINE_STORE_H

#include "common/profile/records.h"

/* One version of a function in one context. */
struct node {
    const struct context *callers;
    const struct name *name;
    uint64_t checksum;
    uint32_t id; /* Its position in store.nodes. */

    /* Known after store_finish. */
    bool has_body; /* False for a frame that has no records of its own. */
    bool was_inlined;
    uint16_t locations; /* Saturates. */
    uint64_t total, calls;

    /* Left to tree.h. */
    uint64_t weight; /* Its total, with those of its callees. */
    struct node *first_callee, *next_sibling, *next_namesake;

    /* Private: where its counts are. */
    const struct body *body;
    size_t last_run;
};

struct store {
    /* The flags and symbols, and each body that has no callers or has inlinees. If the input has no
     * contexts, this is all of it. */
    struct profile rest;
    ARRAY(struct node *) nodes;

    struct index index;
    struct arena arena;
    struct buffer packed;
    struct node *open_run;
};

void store_init(struct store *store, struct keys *keys);
void store_deinit(struct store *store);

/* As profile_take. */
bool store_take(struct store *store, const struct reader *reader, const struct record *record);
/* Call it once, after the last record. */
void store_finish(struct store *store);

/* The heaviest version of the function that holds the context's innermost frame. If there is none,
 * it gets a node without a body. */
NEVER_NULL struct node *store_caller(struct store *store, const struct context *context);

/* Adds the node's counts and inlinees to a body of `profile`. */
void store_add_to(const struct store *store, const struct node *node, struct profile *profile,
                  struct body *into);

#endif
