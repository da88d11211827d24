#include "filters/perf2ranges/repeated_samples.h"

#include "common/base/count.h"
#include "common/base/hash.h"
#include "common/stream/print.h"

enum { MOST_SEEN = 1 << 18, MOST_FIELD_BYTES = 24 * 1024 * 1024 };

/* A hash of 128 bits stands for the sample, which is a kilobyte long. */
struct seen_sample {
    uint64_t hash[2];
    uint64_t count;       /* Not yet written. */
    uint32_t start, size; /* In `fields`. The size is 0 until it is kept. */
    bool was_written;
};

static void extend_keys(struct repeated_samples *repeated, size_t count)
{
    while (repeated->keys.count < count)
        array_push(&repeated->keys, hash_word(hash_word(hash_word(1, repeated->keys.count), 2), 3));
}

static uint64_t word_of(struct mapped_address address)
{
    return address.offset + address.binary * 0x9e3779b97f4a7c15;
}

static unsigned __int128 keyed_product(const uint64_t *keys, uint64_t first, uint64_t second)
{
    return (unsigned __int128)(keys[0] + first) * (keys[1] + second);
}

/* UMAC's hash NH, a sum of products. Unlike a chain of hashes, they can be worked out together. */
static struct seen_sample identify(struct repeated_samples *repeated, const struct sample *sample)
{
    extend_keys(repeated, 2 * (1 + sample->branch_count + sample->frame_count));

    const uint64_t *keys = repeated->keys.items;
    unsigned __int128 sum = keyed_product(keys, sample->branch_count, sample->frame_count);

    for (size_t i = 0; i < sample->branch_count; i++)
        sum += keyed_product(keys += 2, word_of(sample->branches[i].from),
                             word_of(sample->branches[i].to));
    for (size_t i = 0; i < sample->frame_count; i++)
        sum += keyed_product(keys += 2, word_of(sample->frames[i]), 0);
    return (struct seen_sample){.hash = {(uint64_t)sum, (uint64_t)(sum >> 64)}};
}

bool repeated_samples_count(struct repeated_samples *repeated, const struct sample *sample,
                            size_t *position)
{
    struct seen_sample wanted = identify(repeated, sample);
    uint64_t hash = hash_word(wanted.hash[0], wanted.hash[1]);
    struct index_search search = index_search(&repeated->index, hash);

    while (index_next(&search)) {
        struct seen_sample *seen = &repeated->seen.items[search.position];

        if (memcmp(seen->hash, wanted.hash, sizeof wanted.hash) != 0)
            continue;
        *position = search.position;
        seen->count = count_add(seen->count, sample->count);
        return seen->size > 0;
    }
    *position = repeated->seen.count;
    index_add(&repeated->index, hash, *position);
    array_push(&repeated->seen, wanted);
    return false;
}

void repeated_samples_put(struct repeated_samples *repeated, size_t position,
                          const struct record *record, struct writer *writer)
{
    struct seen_sample *seen = &repeated->seen.items[position];

    if (seen->was_written) {
        seen->start = (uint32_t)repeated->fields.size;
        print_sample(&repeated->fields, record);
        seen->size = (uint32_t)repeated->fields.size - seen->start;
    } else {
        writer_put(writer, record);
        seen->was_written = true;
    }
    if (repeated->seen.count >= MOST_SEEN || repeated->fields.size >= MOST_FIELD_BYTES)
        repeated_samples_flush(repeated, writer);
}

void repeated_samples_flush(struct repeated_samples *repeated, struct writer *writer)
{
    ARRAY_EACH(seen, &repeated->seen)
        if (seen->size)
            writer_put_printed_sample(
                writer, (struct text){repeated->fields.data + seen->start, seen->size},
                seen->count);
    array_deinit(&repeated->seen);
    index_deinit(&repeated->index);
    buffer_deinit(&repeated->fields);
    array_deinit(&repeated->keys);
}
