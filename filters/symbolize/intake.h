/* Reads the whole input. Ranges, branches and sample counts are kept, since a binary's path may
 * come last; all other records are passed on at once. */
#ifndef FILTERS_SYMBOLIZE_INTAKE_H
#define FILTERS_SYMBOLIZE_INTAKE_H

#include "common/binary/binary_set.h"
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
struct recorded {
    const struct label *key;
    uint64_t samples;
    uint64_t ranges;            /* The sum of their counts. */
    bool has_ips, has_samples;  /* Records that an earlier stage should have turned into ranges. */
    struct placement placement; /* Set by choose_binaries; without a binary if it is left out. */
    bool unreadable;            /* It is left out, although a file was found. */
};

struct intake {
    struct binary_set *files;
    struct table ranges, branches; /* Of struct counted_pair. */
    struct table binaries;         /* Of struct recorded. */
    uint64_t all_ranges;           /* The sum of the binaries' `ranges`. */
    bool has_contexts, is_inferred;
};

void intake_read(struct intake *intake, struct binary_set *files, struct reader *reader,
                 struct writer *others);
void intake_deinit(struct intake *intake);

/* NULL for a key that no kept record has. */
static inline struct recorded *intake_binary(const struct intake *intake, const struct label *key)
{
    return table_find(&intake->binaries, (const void *)&key);
}

/* Fails, naming the missing stage, if the binary has records that are not yet ranges. */
void refuse_unprocessed(const struct recorded *recorded, const struct binary *binary);

#endif
