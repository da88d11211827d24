#include "common/instrprof/version_index.h"

#include "common/base/hash.h"

uint32_t version_find(const struct version_index *index, const struct name *name, uint64_t hash)
{
    if (name->id >= index->first.count)
        return NO_VERSION;
    if (index->first.items[name->id].hash == hash)
        return index->first.items[name->id].number;
    struct index_search search = index_search(&index->later_index, hash_word(name->id, hash));
    while (index_next(&search)) {
        const struct version_key *key = &index->later.items[search.position];

        if (key->name_id == name->id && key->hash == hash)
            return key->number;
    }
    return NO_VERSION;
}

uint32_t version_insert(struct version_index *index, const struct name *name, uint64_t hash)
{
    uint32_t number = version_find(index, name, hash);

    if (number != NO_VERSION)
        return number;
    while (index->first.count <= name->id)
        array_push(&index->first, (struct version_key){.number = NO_VERSION});
    struct version_key key = {hash, name->id, index->count++};
    if (index->first.items[name->id].number == NO_VERSION) {
        index->first.items[name->id] = key;
    } else {
        index_add(&index->later_index, hash_word(name->id, hash), index->later.count);
        array_push(&index->later, key);
    }
    return key.number;
}

void version_index_deinit(struct version_index *index)
{
    array_deinit(&index->first);
    array_deinit(&index->later);
    index_deinit(&index->later_index);
    index->count = 0;
}
