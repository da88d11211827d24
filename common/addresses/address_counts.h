/* The ranges and branches of a whole stream, summed by key, for filters that need them all at once.
 * They are tied to files only at the end, since a binary's path may come last.
 *
 *     address_counts_init(&counts, &files, "symbolize", true);
 *     address_counts_take(&counts, &reader, record);      for each record
 *     address_counts_select(&counts);
 */
#ifndef COMMON_ADDRESSES_ADDRESS_COUNTS_H
#define COMMON_ADDRESSES_ADDRESS_COUNTS_H

#include "common/addresses/binary_set.h"
#include "common/stream/reader.h"

/* A range from `from` to `to`, or a branch, as the stream gave it. */
struct address_count {
    struct {
        const struct context *context;
        const struct label *binary, *to_binary;
        uint64_t from, to;
    } key;
    uint64_t count;
};

/* What the stream holds of one binary. */
struct binary_counts {
    const struct label *key;
    uint64_t samples;
    uint64_t ranges; /* The sum of their counts. */
    bool has_branches;
    bool has_ips, has_samples; /* Records that an earlier stage should have turned into ranges. */
    struct binary_mapping mapping; /* From address_counts_select. It may lack a binary. */
    bool unreadable;               /* It is left out, although a file was found. */
};

struct address_counts {
    struct binary_set *files;      /* Borrowed. */
    const char *filter;            /* Its name, for messages. */
    bool keeps_contexts;           /* Otherwise they are added together. */
    struct table ranges, branches; /* Of struct address_count. */
    struct table binaries;         /* Of struct binary_counts. */
    uint64_t all_ranges;           /* The sum of the binaries' `ranges`. */
    bool has_contexts, is_inferred;
};

void address_counts_init(struct address_counts *counts, struct binary_set *files,
                         const char *filter, bool keeps_contexts);
void address_counts_deinit(struct address_counts *counts);

/* NULL for a key that no kept record has. */
static inline struct binary_counts *address_counts_of(const struct address_counts *counts,
                                                      const struct label *key)
{
    return table_find(&counts->binaries, (const void *)&key);
}

/* Takes the reader's last record. Returns true if it is a range, a branch or a count of samples; of
 * others it only takes note. */
bool address_counts_take(struct address_counts *counts, const struct reader *reader,
                         const struct record *record);

/* For a reader that shows `sample` and `ip` records as they are: counts their ranges and branches
 * without contexts, and a sampled address as a range of one instruction. */
void address_counts_add_sample(struct address_counts *counts, const struct record *record);

/* Sorts the binaries, heaviest first, and maps each as binary_set_map_own does. Fails if a binary
 * still needs an earlier stage, or if files were given and none has a range. */
void address_counts_select(struct address_counts *counts);

/* For messages: the binary's recorded path, else its key. */
const char *address_counts_path(const struct address_counts *counts,
                                const struct binary_counts *binary);

/* For a message on why there is no result: where the samples are, and the remedy. The caller frees
 * it. */
char *address_counts_describe(const struct address_counts *counts);

#endif
