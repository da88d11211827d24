/* A function's tree of inlinees in the terms of a profile, whether it comes from DWARF scopes or
 * from probe scopes. Scopes have the numbers of those scopes. */
#ifndef FILTERS_SYMBOLIZE_SCOPES_H
#define FILTERS_SYMBOLIZE_SCOPES_H

#include "common/base/table.h"
#include "common/profile/profile.h"
#include "filters/symbolize/resolved_counts.h"

struct profile_scope {
    const struct name *name; /* NULL if the scope is left out of the profile. */
    uint64_t checksum;
    struct profile_scope *caller; /* NULL unless it was inlined. */
    struct location site;         /* In the caller. */
    uint32_t first_block;         /* Its lowest block probe: 1, unless that was optimized away. */
    bool lost_caller;             /* It was inlined, but nothing says where. */

    /* What was last worked out for the scope; see builder.h and callers.h. */
    struct function_samples *samples;
    const struct context *outer, *callers;
    bool callers_known;
};

struct function_scopes {
    struct function *key;
    struct profile_scope *scopes; /* NULL for a function that cannot be in the profile. */
    size_t scope_count;
    bool zero_filled;
};

struct scope_cache {
    struct keys *keys;
    bool with_probes;
    struct table table;
    struct table sampled; /* With probes: the GUIDs of the sampled functions. */
    struct arena arena;
};

/* The place of a call or jump in a profile. Without one, `part` is NULL. */
struct scope_location {
    struct profile_scope *scope;
    struct location location;
};

void scope_cache_init(struct scope_cache *scope_cache, struct keys *keys,
                      const struct resolved_counts *counts, bool with_probes);
void scope_cache_deinit(struct scope_cache *scope_cache);

/* The entry moves when another function is first asked for, but its scopes stay. */
struct function_scopes *scopes_of(struct scope_cache *scope_cache, struct function *function);

struct scope_location call_site_of(struct scope_cache *scope_cache,
                                   struct resolved_address resolved);

/* The name of a function as a call target, or by line, NULL if it has no debug information. */
const struct name *callee_name(struct scope_cache *scope_cache, struct function *function);

#endif
