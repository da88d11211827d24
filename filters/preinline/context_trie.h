/* The input profile. Contexts are very many and mostly tiny, so their records are kept packed, at a
 * few bytes each, until it is known which function profile of the result they join. */
#ifndef FILTERS_PREINLINE_CONTEXT_TRIE_H
#define FILTERS_PREINLINE_CONTEXT_TRIE_H

#include "common/profile/records.h"

/* One version of a function in one context. */
struct context_node {
    const struct context *callers;
    const struct name *name;
    uint64_t checksum;
    uint32_t id; /* Its position in trie.nodes. */

    /* Known after context_trie_finish. */
    bool has_body; /* False for a frame that has no records of its own. */
    bool was_inlined;
    uint16_t locations; /* Saturates. */
    uint64_t total, calls;

    /* Left to top_down_order.h. */
    uint64_t weight; /* Its total, with those of its callees. */
    struct context_node *first_callee, *next_sibling, *next_namesake;

    /* Private: where its counts are. */
    const struct function_samples *samples;
    size_t last_run;
};

struct context_trie {
    /* The flags and symbols, and each function profile that has no callers or has inlinees. If the
     * input has no contexts, this is all of it. */
    struct profile rest;
    ARRAY(struct context_node *) nodes;

    struct index index;
    struct arena arena;
    struct buffer packed;
    struct context_node *open_run;
};

void context_trie_init(struct context_trie *trie, struct keys *keys);
void context_trie_deinit(struct context_trie *trie);

/* As profile_take. */
bool context_trie_take(struct context_trie *trie, const struct reader *reader,
                       const struct record *record);
/* Call it once, after the last record. */
void context_trie_finish(struct context_trie *trie);

/* The heaviest version of the function that holds the context's innermost frame. If there is none,
 * it gets a node without a function profile. */
NEVER_NULL struct context_node *context_trie_caller(struct context_trie *trie,
                                                    const struct context *context);

/* Adds the node's counts and inlinees to a function profile of `profile`. */
void context_trie_add_to(const struct context_trie *trie, const struct context_node *node,
                         struct profile *profile, struct function_samples *into);

#endif
