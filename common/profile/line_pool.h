/* The line counts that flattening would give each function, made for one function at a time. */
#ifndef COMMON_PROFILE_LINE_POOL_H
#define COMMON_PROFILE_LINE_POOL_H

#include "common/profile/profile.h"

struct line_pool {
    const struct profile *profile; /* Borrowed, and finalized. */
    /* Each function's instances as a list: the first by name id, and the next by its own id. */
    const struct function_samples **first, **next;
    struct function_samples pooled;
};

struct line_list {
    const struct line *items; /* By location. */
    size_t count;
};

/* For the names that the profile's keys have by now. */
void line_pool_init(struct line_pool *pool, const struct profile *profile);
void line_pool_deinit(struct line_pool *pool);

/* The list holds until the next call. */
struct line_list line_pool_of(struct line_pool *pool, const struct name *name);

double line_list_sum(struct line_list lines);

#endif
