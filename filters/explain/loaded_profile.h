/* The input in memory: a profile of either kind, or addresses. */
#ifndef FILTERS_EXPLAIN_LOADED_PROFILE_H
#define FILTERS_EXPLAIN_LOADED_PROFILE_H

#include "common/addresses/address_counts.h"
#include "common/base/table.h"
#include "common/profile/profile.h"
#include "common/profile/sampling.h"

/* From a `source` record, or from a binary. */
struct function_start {
    const struct name *key;
    const struct label *file;
    uint64_t line;
};

struct loaded_profile {
    struct profile profile; /* Instrumentation counters stand in it as lines. */
    bool instrumented;
    uint64_t symbolized, other_samples; /* With their weights. */
    struct sampling sampling;
    struct table starts;
    struct address_counts addresses;
    struct binary_set *binaries; /* Borrowed. */
    ARRAY(const struct label *) symbolized_binaries;
};

/* Reads streams or compiler profiles, all into one; standard input if there are none. */
void loaded_profile_read(struct loaded_profile *loaded, struct keys *keys,
                         struct binary_set *binaries, char *const *paths, size_t count,
                         bool fragment);
void loaded_profile_deinit(struct loaded_profile *loaded);

static inline bool has_addresses(const struct loaded_profile *loaded)
{
    return loaded->addresses.ranges.count || loaded->addresses.branches.count;
}

/* Fails, naming the missing stage, unless there is a profile. */
void require_profile(const struct loaded_profile *loaded);

/* The sum of its own lines; 0 for an inlinee that is counted in its function's profile too. */
uint64_t function_samples_own_count(const struct function_samples *samples);

#endif
