/* Picks the stages that turn recordings into a profile. */
#ifndef FILTERS_PROFPIPE_PLAN_H
#define FILTERS_PROFPIPE_PLAN_H

#include "common/base/cli.h"
#include "filters/profpipe/pipeline.h"

/* The kinds of sample that recordings may hold, as bits. */
enum content {
    CONTENT_BRANCHES = 1,
    CONTENT_BRANCHES_AND_STACKS = 2,
    CONTENT_IPS = 4,
    CONTENT_STACKS = 8,
    CONTENT_ANY = 15,
};

/* The strings are borrowed. */
struct conversion {
    cli_strings binaries, debug_paths;
    const char *format, *output;
    bool no_stacks, md5, compress;
    uint64_t jobs, gcc_release;
    char *const *recordings;
    size_t recording_count;
};

/* GCC's format has no contexts. */
bool conversion_uses_stacks(const struct conversion *conversion);

/* Asks perf2ranges. A pipe cannot be read twice, and so may hold anything. */
unsigned find_content(const struct conversion *conversion);

struct pipeline plan_pipeline(const struct conversion *conversion, unsigned content);

#endif
