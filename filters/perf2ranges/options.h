/* What the command line asks for. */
#ifndef FILTERS_PERF2RANGES_OPTIONS_H
#define FILTERS_PERF2RANGES_OPTIONS_H

#include "common/base/cli.h"
#include "common/base/text.h"

enum perf2ranges_mode { MODE_CONVERT, MODE_LIST, MODE_DESCRIBE };

struct perf2ranges_options {
    enum perf2ranges_mode mode;
    bool merge, no_stacks, no_branches, fragment;
    uint64_t sort_buffer_mib; /* 0 to choose by the number of CPUs. */

    /* Comma-separated lists. Without any, everything is selected. */
    cli_strings pids, commands, events;
    ARRAY(uint32_t) pid_numbers;
};

/* Checks the lists, and fails with a usage error. */
void options_prepare(struct perf2ranges_options *options);
void options_deinit(struct perf2ranges_options *options);

bool options_select_pid(const struct perf2ranges_options *options, uint32_t pid);
bool options_select_command(const struct perf2ranges_options *options, struct text command);
bool options_select_event(const struct perf2ranges_options *options, struct text name);

#endif
