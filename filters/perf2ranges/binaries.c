#include "filters/perf2ranges/binaries.h"

#include "common/base/hash.h"

static const struct perf_build_id no_id;

static bool same_id(const struct perf_build_id *a, const struct perf_build_id *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static uint32_t find_or_add(struct binaries *binaries, struct text path,
                            const struct perf_build_id *id)
{
    uint64_t hash = hash_word(hash_bytes(path.data, path.size), hash_bytes(id->bytes, id->size));
    struct index_search search = index_search(&binaries->by_identity, hash);

    while (index_next(&search)) {
        const struct mapped_file *binary = &binaries->all.items[search.position];

        if (text_is(path, binary->path) && same_id(&binary->mapped_id, id))
            return search.position;
    }
    uint32_t number = (uint32_t)binaries->all.count;
    index_add(&binaries->by_identity, hash, number);
    array_push(&binaries->all, (struct mapped_file){
                                   .path = arena_copy(&binaries->names, path.data, path.size),
                                   .base_symbol = "",
                                   .mapped_id = *id,
                               });
    return number;
}

void binaries_init(struct binaries *binaries)
{
    *binaries = (struct binaries){0};
    find_or_add(binaries, text_of("[unknown]"), &no_id);
    find_or_add(binaries, text_of("[absolute]"), &no_id);
}

void binaries_deinit(struct binaries *binaries)
{
    array_deinit(&binaries->all);
    index_deinit(&binaries->by_identity);
    arena_deinit(&binaries->names);
}

uint32_t binaries_add(struct binaries *binaries, struct text path, const struct perf_build_id *id)
{
    return find_or_add(binaries, path, id ? id : &no_id);
}

uint32_t binaries_add_kernel(struct binaries *binaries, struct text base_symbol,
                             const struct perf_build_id *id)
{
    uint32_t number = binaries_add(binaries, text_of(KERNEL_PATH), id);

    binaries->all.items[number].base_symbol =
        arena_copy(&binaries->names, base_symbol.data, base_symbol.size);
    return number;
}

void binaries_list_id(struct binaries *binaries, struct text path, const struct perf_build_id *id)
{
    uint32_t number = find_or_add(binaries, path, &no_id);

    binaries->all.items[number].listed_id = *id;
}

const struct perf_build_id *binaries_id(const struct binaries *binaries, uint32_t number)
{
    const struct mapped_file *binary = &binaries->all.items[number];

    return binary->mapped_id.size ? &binary->mapped_id : &binary->listed_id;
}

size_t build_id_true_size(const struct perf_build_id *id)
{
    /* The shorter ids that linkers make: xxHash, then MD5 or a UUID. */
    static const size_t sizes[] = {8, 16};

    for (size_t i = 0; id->padded && i < COUNT_OF(sizes); i++)
        if (memcmp(id->bytes + sizes[i], no_id.bytes, BUILD_ID_MAX_SIZE - sizes[i]) == 0)
            return sizes[i];
    return id->size;
}
