/* For --for: which of the sampled binaries are builds of one program, and where their files are. */
#ifndef FILTERS_PROFPIPE_BUILDS_H
#define FILTERS_PROFPIPE_BUILDS_H

#include "common/base/cli.h"
#include "filters/profpipe/inputs.h"

struct build {
    char *path;                       /* Owned. */
    ARRAY(const struct label *) keys; /* By which the inputs know it. */
    uint64_t samples;
    bool is_new; /* It is the very binary that the profile is for. */
    bool has_probes;
};

struct build_list {
    ARRAY(struct build) builds; /* Most sampled first. */
    bool by_lines;              /* The profile is to count lines, although a build has probes. */

    /* What is left out. */
    uint64_t all_samples, lost_samples; /* The latter are in builds that cannot be used. */
    ARRAY(char *) problems;             /* A sentence for each such build. */
    ARRAY(const struct sampled_file *) others;
};

/* Those that are `given` count as builds whatever they look like. The list borrows from `inputs`,
 * which must have been surveyed with their binaries. */
void build_list_init(struct build_list *list, const struct input_files *inputs,
                     const char *new_path, const cli_strings *given);
void build_list_deinit(struct build_list *list);

/* Says what is used and what is left out. Fails if that leaves less than half of the program's
 * samples, or, unless `may_be_empty`, none. */
void build_list_report(const struct build_list *list, const char *new_path, bool may_be_empty);

#endif
