/* A function's tree of inlinees in the terms of a profile, whether it comes from DWARF scopes or
 * from probe scopes. Parts have the numbers of those scopes. */
#ifndef FILTERS_SYMBOLIZE_OUTLINE_H
#define FILTERS_SYMBOLIZE_OUTLINE_H

#include "common/base/table.h"
#include "common/profile/profile.h"
#include "filters/symbolize/trace.h"

struct part {
    const struct name *name; /* NULL if the part is left out of the profile. */
    uint64_t checksum;
    struct part *caller;  /* NULL unless it was inlined. */
    struct location site; /* In the caller. */
    uint32_t first_block; /* Its lowest block probe: 1, unless that was optimized away. */
    bool adrift;          /* It was inlined, but nothing says where. */

    /* What was last worked out for the part; see builder.h and callers.h. */
    struct body *body;
    const struct context *outer, *callers;
    bool callers_known;
};

struct outline {
    struct function *key;
    struct part *parts; /* NULL for a function that cannot be in the profile. */
    size_t part_count;
    bool zero_filled;
};

struct outlines {
    struct keys *keys;
    bool with_probes;
    struct table table;
    struct table sampled; /* With probes: the GUIDs of the sampled functions. */
    struct arena arena;
};

/* The place of a call or jump in a profile. Without one, `part` is NULL. */
struct site {
    struct part *part;
    struct location location;
};

void outlines_init(struct outlines *outlines, struct keys *keys, const struct trace *trace,
                   bool with_probes);
void outlines_deinit(struct outlines *outlines);

/* The outline moves when another function is first asked for, but its parts stay. */
struct outline *outline_of(struct outlines *outlines, struct function *function);

struct site site_of(struct outlines *outlines, struct spot spot);

/* The name of a function as a call target, or by line, NULL if it has no debug information. */
const struct name *callee_name(struct outlines *outlines, struct function *function);

#endif
