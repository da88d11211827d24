#include "common/base/table.h"

#include "common/base/hash.h"

static void *entry_at(const struct table *table, size_t position)
{
    return (char *)table->entries + position * table->entry_size;
}

/* Keys are a few words long, for which a call to memcmp costs more than it saves. */
static bool same_key(const char *a, const char *b, size_t size)
{
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t))
        if (memcmp(a + size - sizeof(uint64_t), b + size - sizeof(uint64_t), sizeof(uint64_t)) != 0)
            return false;
    return !size || memcmp(a, b, size) == 0;
}

static void *find_hashed(const struct table *table, const void *key, uint64_t hash)
{
    struct index_search search = index_search(&table->index, hash);

    while (index_next(&search)) {
        void *entry = entry_at(table, search.position);

        if (same_key(entry, key, table->key_size))
            return entry;
    }
    return NULL;
}

void *table_find(const struct table *table, const void *key)
{
    return find_hashed(table, key, hash_bytes(key, table->key_size));
}

void *table_insert(struct table *table, const void *key)
{
    uint64_t hash = hash_bytes(key, table->key_size);
    void *entry = find_hashed(table, key, hash);

    if (entry)
        return entry;
    table->entries =
        array_room(table->entries, &table->capacity, table->count + 1, table->entry_size);
    index_add(&table->index, hash, table->count);
    entry = memset(entry_at(table, table->count++), 0, table->entry_size);
    return memcpy(entry, key, table->key_size);
}

void table_sort(struct table *table, int (*compare)(const void *, const void *))
{
    if (table->count < 2)
        return;
    qsort(table->entries, table->count, table->entry_size, compare);
    index_deinit(&table->index);
    for (size_t i = 0; i < table->count; i++)
        index_add(&table->index, hash_bytes(entry_at(table, i), table->key_size), i);
}

void table_deinit(struct table *table)
{
    free(table->entries);
    index_deinit(&table->index);
    *table = (struct table){.key_size = table->key_size, .entry_size = table->entry_size};
}
