/* An instrumentation profile in memory. Fill it with instr_add in any order, then call
 * instr_settle before reading it. */
#ifndef COMMON_INSTR_INSTR_H
#define COMMON_INSTR_INSTR_H

#include "common/base/table.h"
#include "common/instr/versions.h"
#include "common/profile/summary.h"
#include "common/stream/record.h"

/* An instrumented program counts a function's sites in 16 bits. */
enum { INSTR_MAX_COUNTERS = 1 << 24, INSTR_MAX_SITES = UINT16_MAX };

/* Files keep the two numbers above this one for marks. */
#define INSTR_MAX_COUNT (UINT64_MAX - 2)

enum instr_flag {
    INSTR_FRONT_END = 1,
    INSTR_IR = 2,
    INSTR_ENTRY_FIRST = 4,
    INSTR_LOOP_ENTRIES = 8,
    INSTR_BYTE_COVERAGE = 16,
    INSTR_ENTRY_ONLY = 32,
    /* The flags above decide what a counter counts, so profiles that differ in them do not mix. */
    INSTR_LAYOUT = 63,
    INSTR_CONTEXT_SENSITIVE = 64,
};

/* Numbered as in LLVM's files. */
enum value_kind { VALUE_CALL, VALUE_MEMOP, VALUE_VTABLE, VALUE_KINDS };

struct instr_value {
    enum value_kind kind;
    uint32_t site;
    uint64_t value; /* A size, or a name's guid; the guid 0 is code that was not instrumented. */
    uint64_t count;
};

typedef ARRAY(struct instr_value) value_array;

/* Versions of a function with different structural hashes are different functions here. */
struct instr_function {
    const struct name *name;
    uint64_t hash;
    uint64_t *counters; /* Owned by the profile, like the bitmap and the values. */
    uint8_t *bitmap;
    uint32_t counter_count, bitmap_size;
    uint16_t sites[VALUE_KINDS];
    uint8_t mark;       /* 0 or an enum heat. A marked function's counts mean nothing. */
    value_array values; /* Once settled, without repeats and in value_compare's order. */
};

struct instr_profile {
    struct keys *keys; /* Borrowed. */
    unsigned flags;    /* Once settled, with INSTR_FRONT_END or INSTR_IR. */
    ARRAY(struct instr_function) functions;
    struct table build_ids; /* Of struct instr_build_id; once settled, in order. */

    struct arena arena;
    struct version_index positions;
    struct table rivals; /* Counter vectors whose size differs from their function's first. */
    uint64_t dropped_bitmaps;
};

struct instr_build_id {
    const struct label *key;
};

void instr_init(struct instr_profile *profile, struct keys *keys);
void instr_deinit(struct instr_profile *profile);

/* Adds a record for which record_is_instrumentation holds, and which is within the limits. */
void instr_add(struct instr_profile *profile, const struct record *record);

/* Where one name and hash came with several sizes, keeps the heaviest; drops what has no counters;
 * and says so. */
void instr_settle(struct instr_profile *profile);

/* NULL if there is none. */
struct instr_function *instr_find(const struct instr_profile *profile, const struct name *name,
                                  uint64_t hash);

/* By name, then hash. Pointers to functions no longer hold afterwards. */
void instr_sort(struct instr_profile *profile);

/* By kind, site and value. */
int value_compare(const struct instr_value *a, const struct instr_value *b);

/* Whether the function comes from the second, post-inlining run of context-sensitive PGO. */
static inline bool instr_is_context_sensitive(const struct instr_profile *profile,
                                              const struct instr_function *function)
{
    return profile->flags & INSTR_IR && function->hash >> 60 & 1;
}

uint64_t instr_largest_counter(const struct instr_function *function);

enum instr_selection { INSTR_PLAIN_ONLY, INSTR_CONTEXT_SENSITIVE_ONLY, INSTR_ALL };

static inline bool instr_is_selected(const struct instr_profile *profile,
                                     const struct instr_function *function,
                                     enum instr_selection selection)
{
    return selection == INSTR_ALL || instr_is_context_sensitive(profile, function) ==
                                         (selection == INSTR_CONTEXT_SENSITIVE_ONLY);
}

struct instr_summary {
    struct summary counts; /* Its max_head is the largest first counter. */
    uint64_t max_inner;    /* The largest of the other counters. */
};

/* Leaves out marked functions. Nothing is left to release. */
struct instr_summary instr_summarize(const struct instr_profile *profile,
                                     enum instr_selection selection);

#endif
