/* Finds the instrumented function that a sampled name stands for. Instrumentation calls a static
 * function FILE;NAME, formerly FILE:NAME. Samples call it NAME, or NAME.__uniq.N in a build with
 * -funique-internal-linkage-names, where N is the MD5 of FILE and even a C name is mangled. */
#ifndef COMMON_INSTRPROF_STATIC_NAMES_H
#define COMMON_INSTRPROF_STATIC_NAMES_H

#include "common/base/buffer.h"
#include "common/base/table.h"
#include "common/profile/profile.h"

struct name_matcher {
    struct table aliases;       /* By guid, so that hashed names match too. */
    struct table sampled_files; /* The unique suffixes of each side. */
    struct table instrumented_files;
    bool samples_are_hashed;
    struct buffer spelling;
};

void name_matcher_init(struct name_matcher *matcher, const struct profile *samples);
void name_matcher_deinit(struct name_matcher *matcher);

/* Adds the name of an instrumented function. */
void name_matcher_add(struct name_matcher *matcher, const struct name *instrumented);

/* For a sampled name that was not itself added. NULL if it fits no static function, or several,
 * which sets `ambiguous`. */
const struct name *name_matcher_find(struct name_matcher *matcher, const struct name *sampled,
                                     bool *ambiguous);

/* The name demangled, after its file if it has one. The caller frees the result. */
NEVER_NULL char *demangle_instrumented(struct keys *keys, const struct name *name);

#endif
