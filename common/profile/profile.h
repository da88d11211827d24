/* A sample profile in memory, shaped as compilers see it: top-level function profiles, each a
 * function in a calling context, with inlinees nested inside. Build it with profile_take or the
 * adding functions in any order, then call profile_finalize before reading it. */
#ifndef COMMON_PROFILE_PROFILE_H
#define COMMON_PROFILE_PROFILE_H

#include "common/intern/keys.h"

/* Code may recurse over inlinees, as they are never nested deeper. */
enum { PROFILE_MAX_NESTING = 2048 };

enum profile_flag {
    PROFILE_PROBES = 1,         /* Locations are pseudo-probes. Also set by any checksum. */
    PROFILE_CONTEXTS = 2,       /* Also set by any function profile with callers. */
    PROFILE_FLOW_SENSITIVE = 4, /* Discriminators are kept undecoded. */
    PROFILE_PARTIAL = 8,        /* What has no samples is unknown rather than cold. */
    PROFILE_PREINLINED = 16,
    PROFILE_INFERRED = 32,     /* Counts were estimated from samples without branches. */
    PROFILE_UNIQUE_NAMES = 64, /* Hashed names include their .__uniq.N suffixes. */
};

enum function_attribute {
    ATTRIBUTE_WAS_INLINED = 1,
    ATTRIBUTE_SHOULD_INLINE = 2,
    ATTRIBUTE_COPIED_TO_BASE = 4,
};

struct line {
    struct location location;
    uint64_t count;
};

struct target {
    struct location location;
    const struct name *name;
    uint64_t count;
};

typedef ARRAY(struct target) target_array;
typedef ARRAY(struct function_samples *) function_samples_array;

/* Owned by its profile, and never moved. Versions of a function with different checksums are
 * different function profiles. */
struct function_samples {
    const struct name *name;
    uint64_t checksum;               /* 0 in line-based profiles. */
    const struct context *callers;   /* FRAME_CALL frames; NULL in inlinees and base profiles. */
    struct function_samples *parent; /* NULL at top level. */
    struct location site;            /* In the parent. */
    uint32_t id;                     /* Its position in profile.bodies. */
    uint16_t nesting;                /* 0 at top level. */
    bool has_total; /* If not, finalizing sums the lines and the inlinees' totals. */
    uint64_t total, head, attributes;

    /* Once finalized, these have no repeats and go by location, then name, then checksum. Every
     * call target's location then has a line, which is 0 if none was given. */
    ARRAY(struct line) lines;
    target_array targets, vtables;
    function_samples_array inlinees;
};

struct profile {
    struct keys *keys; /* Borrowed. */
    unsigned flags;
    function_samples_array
        functions; /* The top level; once finalized, by callers, name and checksum. */
    function_samples_array all_samples; /* All of them, parents before their inlinees. */
    ARRAY(const struct name *) symbols; /* The symbol list; once finalized, by name. */

    struct arena arena;
    struct index index;
    function_samples_array
        samples_by_context; /* For profile_samples_for: the last inlinee found in each context. */
    struct function_samples
        *last; /* For profile_samples_for, with the context that it was asked for. */
    const struct context *last_context;
};

void profile_init(struct profile *profile, struct keys *keys);
void profile_deinit(struct profile *profile);

/* These find a function profile, making it if it is new. profile_inlinee fails past
 * PROFILE_MAX_NESTING. */
NEVER_NULL struct function_samples *profile_function(struct profile *profile,
                                                     const struct context *callers,
                                                     const struct name *name, uint64_t checksum);
NEVER_NULL struct function_samples *profile_inlinee(struct profile *profile,
                                                    struct function_samples *parent,
                                                    struct location site, const struct name *name,
                                                    uint64_t checksum);
/* By a record's context: frames up to the last FRAME_CALL are callers, and the rest nest. */
NEVER_NULL struct function_samples *profile_samples_for(struct profile *profile,
                                                        const struct context *context,
                                                        const struct name *name, uint64_t checksum);

/* Returns NULL rather than make one. */
struct function_samples *profile_find_function(const struct profile *profile,
                                               const struct context *callers,
                                               const struct name *name, uint64_t checksum);

/* These add to what is there. */
void function_samples_add_total(struct function_samples *samples, uint64_t count);
void function_samples_add_line(struct function_samples *samples, struct location location,
                               uint64_t count);
void function_samples_add_target(struct function_samples *samples, struct location location,
                                 const struct name *callee, uint64_t count);
void function_samples_add_vtable(struct function_samples *samples, struct location location,
                                 const struct name *vtable, uint64_t count);
/* Total, head, attributes, lines, targets and vtables, but not inlinees. */
void function_samples_add_counts(struct function_samples *into,
                                 const struct function_samples *from);
/* The same, with inlinees. `from` may be another profile's with the same keys, and must not be
 * `into` or hold it. */
void profile_add_samples(struct profile *profile, struct function_samples *into,
                         const struct function_samples *from);

/* Sorts, merges repeats and derives missing totals. It may be called again after more changes. */
void profile_finalize(struct profile *profile);
/* The same for one function profile, whose inlinees are finalized. */
void function_samples_finalize(struct function_samples *samples);

/* These need a finalized profile. */
struct line *function_samples_find_line(const struct function_samples *samples,
                                        struct location location);
/* How many targets, from position `first` on, are at this location. */
size_t targets_at(const target_array *targets, size_t first, struct location location);
/* How often the function profile was entered, going by its first location as compilers do. */
uint64_t function_samples_entry_estimate(const struct function_samples *samples);

/* The head count where one was measured, and otherwise the estimate. */
static inline uint64_t function_samples_entries(const struct function_samples *samples)
{
    return samples->head ? samples->head : function_samples_entry_estimate(samples);
}

#endif
