/* The names that a profile's function profiles use, numbered in an order that depends on them
 * alone. */
#ifndef COMMON_FORMAT_NAME_TABLE_H
#define COMMON_FORMAT_NAME_TABLE_H

#include "common/profile/profile.h"

struct name_table {
    ARRAY(const struct name *) sorted; /* As by name_compare. */
    uint32_t *positions;               /* Owned; by name id. */
};

/* Functions, callers, inlinees, targets and vtables, but not the symbol list. */
struct name_table name_table_of(const struct profile *profile);
void name_table_deinit(struct name_table *table);

static inline uint32_t name_table_position(const struct name_table *table, const struct name *name)
{
    return table->positions[name->id];
}

/* How many are known only by their hash. They come last. */
size_t name_table_hashed(const struct name_table *table);

struct name_counts {
    size_t hashed, plain; /* Both are 0 if the keys hold no hashed name at all. */
};

/* Of the names that a table would hold. */
struct name_counts count_names(const struct profile *profile);

#endif
