#include "filters/perf2ranges/repeated_samples.h"

#include "common/base/count.h"
#include "common/base/hash.h"
#include "common/stream/print.h"

enum { MOST_SEEN = 1 << 18, MOST_FIELD_BYTES = 24 * 1024 * 1024 };

/* Two hashes stand for the sample, which is a kilobyte long. */
struct seen_sample {
    uint64_t hashes[2];
    uint64_t count;       /* Not yet written. */
    uint32_t start, size; /* In `fields`. The size is 0 until it is kept. */
    bool was_written;
};

static uint64_t hash_address(uint64_t hash, struct mapped_address address)
{
    return hash_word(hash + address.binary, address.offset);
}

static struct seen_sample identify(const struct sample *sample)
{
    uint64_t sources = hash_word(0, sample->frame_count),
             targets = hash_word(0, sample->branch_count);

    for (size_t i = 0; i < sample->frame_count; i++)
        sources = hash_address(sources, sample->frames[i]);
    for (size_t i = 0; i < sample->branch_count; i++) {
        sources = hash_address(sources, sample->branches[i].from);
        targets = hash_address(targets, sample->branches[i].to);
    }
    return (struct seen_sample){.hashes = {sources, targets}};
}

bool repeated_samples_count(struct repeated_samples *repeated, const struct sample *sample,
                            size_t *position)
{
    struct seen_sample wanted = identify(sample);
    uint64_t hash = wanted.hashes[0] ^ wanted.hashes[1];
    struct index_search search = index_search(&repeated->index, hash);

    while (index_next(&search)) {
        struct seen_sample *seen = &repeated->seen.items[search.position];

        if (memcmp(seen->hashes, wanted.hashes, sizeof wanted.hashes) != 0)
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
}
