/* A function can become several, as when a template gains an argument in which its callers differ.
 * Each part gets the part of the profile that its calls make up. */
#ifndef FILTERS_MATCH_SPLIT_FUNCTIONS_H
#define FILTERS_MATCH_SPLIT_FUNCTIONS_H

#include "filters/match/function_map.h"

struct split_part {
    const struct name *name; /* In the function map's keys. */
    uint64_t calls;
};

struct split_function {
    const struct name *key; /* The old function, in the profile's keys. */
    ARRAY(struct split_part) splits;
    uint64_t calls;
    bool unusual; /* Some part is not its new name in the function map. */
};

struct split_functions {
    struct function_map *map; /* Borrowed. */
    struct table functions;
    size_t unusual; /* How many such parts there are in all. */
};

void split_functions_init(struct split_functions *splits, struct function_map *map);
void split_functions_deinit(struct split_functions *splits);

void split_functions_add_calls(struct split_functions *splits, const struct name *old,
                               const struct name *new, uint64_t calls);

/* NULL if all calls go to its usual new name. */
const struct split_function *split_functions_find(const struct split_functions *splits,
                                                  const struct name *old);

#endif
