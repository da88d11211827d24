/* Picks the stages that turn the inputs into the output. The Spark job plans nothing itself, and
 * runs the driver for each of its steps. */
#ifndef FILTERS_PROFPIPE_PLAN_H
#define FILTERS_PROFPIPE_PLAN_H

#include "filters/profpipe/builds.h"
#include "filters/profpipe/pipeline.h"

enum output_format {
    OUTPUT_DEFAULT = -1,
    OUTPUT_EXTBINARY,
    OUTPUT_TEXT,
    OUTPUT_GCC,
    OUTPUT_STREAM,
    OUTPUT_ADDRESSES,
    OUTPUT_BOLT, /* From here on, layout writes them. */
    OUTPUT_SYMBOLS,
    OUTPUT_SECTIONS,
    OUTPUT_CLUSTERS,
};

/* By enum output_format, and then NULL. */
extern const char *const output_format_names[];

/* The strings are borrowed. */
struct plan_options {
    cli_strings binaries;
    const char *new_binary; /* --for; or NULL. */
    const char *output, *symbol_order;
    int format; /* An enum output_format. */
    bool no_stacks, md5, compress;
    uint64_t jobs, gcc_release;
};

/* GCC's format and the layouts have no contexts. */
bool plan_uses_stacks(const struct plan_options *options);

/* `builds` is needed with new_binary only. */
struct pipeline plan_pipeline(const struct plan_options *options, const struct input_files *inputs,
                              const struct build_list *builds);

#endif
