/* A hash table of structs whose first member, `key`, is compared as bytes and so must have no
 * padding. Entries lie in order of insertion, and inserting one moves the others.
 *
 *     struct edge { struct { uint64_t from, to; } key; uint64_t count; };
 *     struct table edges = TABLE_OF(struct edge);
 *     struct edge *edge = table_insert(&edges, &(struct edge){.key = {from, to}});
 *     TABLE_EACH (struct edge, each, &edges)
 *         use(each->count);
 */
#ifndef COMMON_BASE_TABLE_H
#define COMMON_BASE_TABLE_H

#include "common/base/array.h"
#include "common/base/index.h"

struct table {
    void *entries; /* Owned. */
    size_t count, capacity;
    size_t key_size, entry_size;
    struct index index;
};

#define TABLE_OF(type)                                                                             \
    ((struct table){.key_size = sizeof((type *)0)->key, .entry_size = sizeof(type)})

#define TABLE_EACH(type, entry, table)                                                             \
    for (__typeof__(type) *(entry) = (table)->entries;                                             \
         (entry) && (entry) < (type *)(table)->entries + (table)->count; (entry)++)

/* The entry with this key, or NULL. */
void *table_find(const struct table *table, const void *key);

/* The entry with this key. A new one is zero after its key, and raises table->count. */
__attribute__((returns_nonnull)) void *table_insert(struct table *table, const void *key);

/* Reorders the entries. They can still be found afterwards. */
void table_sort(struct table *table, int (*compare)(const void *, const void *));

/* Leaves an empty table of the same type. */
void table_deinit(struct table *table);

#endif
