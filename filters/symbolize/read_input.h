/* Reads the whole input. Ranges, branches and sample counts are kept, since a binary's path may
 * come last; all other records are passed on at once. */
#ifndef FILTERS_SYMBOLIZE_READ_INPUT_H
#define FILTERS_SYMBOLIZE_READ_INPUT_H

#include "common/addresses/binary_set.h"
#include "common/stream/reader.h"
#include "common/stream/writer.h"

/* A range from `from` to `to`, or a branch, as the stream gave it. */
struct counted_pair {
    struct {
        const struct context *context;
        const struct label *binary, *to_binary;
        uint64_t from, to;
    } key;
    uint64_t count;
};

/* What the stream holds of one binary. */
struct input_binary {
    const struct label *key;
    uint64_t samples;
    uint64_t ranges;           /* The sum of their counts. */
    bool has_ips, has_samples; /* Records that an earlier stage should have turned into ranges. */
    struct binary_mapping mapping; /* Set by select_binaries; without a binary if it is left out. */
    bool unreadable;               /* It is left out, although a file was found. */
};

struct address_input {
    struct binary_set *files;
    struct table ranges, branches; /* Of struct counted_pair. */
    struct table binaries;         /* Of struct input_binary. */
    uint64_t all_ranges;           /* The sum of the binaries' `ranges`. */
    bool has_contexts, is_inferred;
};

void input_read(struct address_input *input, struct binary_set *files, struct reader *reader,
                struct writer *others);
void input_deinit(struct address_input *input);

/* NULL for a key that no kept record has. */
static inline struct input_binary *input_binary(const struct address_input *input,
                                                const struct label *key)
{
    return table_find(&input->binaries, (const void *)&key);
}

/* Fails, naming the missing stage, if the binary has records that are not yet ranges. */
void refuse_unprocessed(const struct input_binary *recorded, const struct binary *binary);

#endif
