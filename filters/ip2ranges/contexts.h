/* Splits functions by calling context. Timer samples are too few to give every context counts of
 * its own, so only calls that hold many of them get an instance of their callee. Every other call
 * leads to the callee's base instance, which has no context. */
#ifndef FILTERS_IP2RANGES_CONTEXTS_H
#define FILTERS_IP2RANGES_CONTEXTS_H

#include "filters/ip2ranges/sampled_binary.h"

enum { CONTEXTS_DEFAULT_DEPTH = 16, CONTEXTS_MAX_DEPTH = 64 };

struct instance {
    struct {
        struct flow_function *flow_function;
        uint32_t parent;   /* The calling instance's position plus one; 0 for a base instance. */
        uint32_t position; /* Of the call, among the caller's instructions. */
    } key;
    const struct context *context;
    double samples;        /* Its own and its callees'. */
    double *block_samples; /* Its own, by block; owned, and NULL if there are none. */
    uint32_t next;         /* The position, plus one, of another instance of the function; or 0. */
    bool kept;
};

struct instances {
    struct table all; /* Of struct instance. */
    uint32_t *first;  /* By function number, like `next`. Every function has at least one. */
    bool has_contexts;
};

void instances_init(struct instances *instances, const struct sampled_binary *sampled,
                    size_t max_depth, struct keys *keys);
void instances_deinit(struct instances *instances);

/* Takes a position plus one, and gives NULL for 0. */
static inline struct instance *instance_at(const struct instances *instances, uint32_t number)
{
    return number ? (struct instance *)instances->all.entries + number - 1 : NULL;
}

#endif
