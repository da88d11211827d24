/* An instrumentation profile in memory. Fill it with instrprof_add in any order, then call
 * instrprof_finalize before reading it. */
#ifndef COMMON_INSTRPROF_INSTRPROF_H
#define COMMON_INSTRPROF_INSTRPROF_H

#include "common/base/table.h"
#include "common/instrprof/version_index.h"
#include "common/profile/summary.h"
#include "common/stream/record.h"

/* An instrumented program counts a function's sites in 16 bits. */
enum { INSTRPROF_MAX_COUNTERS = 1 << 24, INSTRPROF_MAX_SITES = UINT16_MAX };

/* Files keep the two numbers above this one for marks. */
#define INSTRPROF_MAX_COUNT (UINT64_MAX - 2)

enum instrprof_flag {
    INSTRPROF_FRONT_END = 1,
    INSTRPROF_IR = 2,
    INSTRPROF_ENTRY_FIRST = 4,
    INSTRPROF_LOOP_ENTRIES = 8,
    INSTRPROF_BYTE_COVERAGE = 16,
    INSTRPROF_ENTRY_ONLY = 32,
    /* The flags above decide what a counter counts, so profiles that differ in them do not mix. */
    INSTRPROF_LAYOUT = 63,
    INSTRPROF_CONTEXT_SENSITIVE = 64,
};

/* Numbered as in LLVM's files. */
enum value_kind { VALUE_CALL, VALUE_MEMOP, VALUE_VTABLE, VALUE_KINDS };

struct instrprof_value {
    enum value_kind kind;
    uint32_t site;
    uint64_t value; /* A size, or a name's guid; the guid 0 is code that was not instrumented. */
    uint64_t count;
};

typedef ARRAY(struct instrprof_value) value_array;

/* Versions of a function with different structural hashes are different functions here. */
struct instrprof_function {
    const struct name *name;
    uint64_t hash;
    uint64_t *counters; /* Owned by the profile, like the bitmap and the values. */
    uint8_t *bitmap;
    uint32_t counter_count, bitmap_size;
    uint16_t sites[VALUE_KINDS];
    uint8_t mark;       /* 0 or an enum hotness. A marked function's counts mean nothing. */
    value_array values; /* Once finalized, without repeats and in value_compare's order. */
};

struct instrprof {
    struct keys *keys; /* Borrowed. */
    unsigned flags;    /* Once finalized, with INSTRPROF_FRONT_END or INSTRPROF_IR. */
    ARRAY(struct instrprof_function) functions;
    struct table build_ids; /* Of struct instrprof_build_id; once finalized, in order. */

    struct arena arena;
    struct version_index positions;
    struct table
        size_conflicts; /* Counter vectors whose size differs from their function's first. */
    uint64_t dropped_bitmaps;
};

struct instrprof_build_id {
    const struct label *key;
};

void instrprof_init(struct instrprof *profile, struct keys *keys);
void instrprof_deinit(struct instrprof *profile);

/* Adds a record for which record_is_instrumentation holds, and which is within the limits. */
void instrprof_add(struct instrprof *profile, const struct record *record);

/* Where one name and hash came with several sizes, keeps the heaviest; drops what has no counters;
 * and says so. */
void instrprof_finalize(struct instrprof *profile);

/* NULL if there is none. */
struct instrprof_function *instrprof_find(const struct instrprof *profile, const struct name *name,
                                          uint64_t hash);

/* By name, then hash. Pointers to functions no longer hold afterwards. */
void instrprof_sort(struct instrprof *profile);

/* By kind, site and value. */
int value_compare(const struct instrprof_value *a, const struct instrprof_value *b);

/* Whether the function comes from the second, post-inlining run of context-sensitive PGO. */
static inline bool instrprof_is_context_sensitive(const struct instrprof *profile,
                                                  const struct instrprof_function *function)
{
    return profile->flags & INSTRPROF_IR && function->hash >> 60 & 1;
}

uint64_t instrprof_largest_counter(const struct instrprof_function *function);

enum instrprof_selection { INSTRPROF_PLAIN_ONLY, INSTRPROF_CONTEXT_SENSITIVE_ONLY, INSTRPROF_ALL };

static inline bool instrprof_is_selected(const struct instrprof *profile,
                                         const struct instrprof_function *function,
                                         enum instrprof_selection selection)
{
    return selection == INSTRPROF_ALL || instrprof_is_context_sensitive(profile, function) ==
                                             (selection == INSTRPROF_CONTEXT_SENSITIVE_ONLY);
}

struct instrprof_summary {
    struct summary counts; /* Its max_head is the largest first counter. */
    uint64_t max_inner;    /* The largest of the other counters. */
};

/* Leaves out marked functions. Nothing is left to release. */
struct instrprof_summary instrprof_summarize(const struct instrprof *profile,
                                             enum instrprof_selection selection);

#endif
