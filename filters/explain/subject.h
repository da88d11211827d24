/* What explain was given to look at. */
#ifndef FILTERS_EXPLAIN_SUBJECT_H
#define FILTERS_EXPLAIN_SUBJECT_H

#include "common/addresses/binary_set.h"
#include "common/base/table.h"
#include "common/profile/profile.h"

/* Where a function starts. */
struct origin {
    const struct name *key;
    const struct label *file;
    uint64_t line;
};

/* An ip, range or branch record, with its contexts added together. */
struct event {
    struct {
        const struct label *binary, *to_binary;
        uint64_t type, first, second;
    } key;
    uint64_t count;
};

struct subject {
    struct profile profile; /* Instrumentation counters stand in it as lines. */
    bool instrumented;
    uint64_t symbolized, other_samples;
    struct table origins, events;
    struct binary_set *binaries; /* Borrowed. */
    ARRAY(const struct label *) symbolized_binaries;
};

/* Reads streams or compiler profiles, all into one; standard input if there are none. */
void subject_load(struct subject *subject, struct keys *keys, struct binary_set *binaries,
                  char *const *paths, size_t count, bool fragment);
void subject_deinit(struct subject *subject);

/* Fails, naming the missing stage, unless there is a profile. */
void subject_require_profile(const struct subject *subject);

/* The sum of its own lines; 0 for an inlinee that is counted in its function's profile too. */
uint64_t function_samples_own_count(const struct function_samples *samples);

#endif
