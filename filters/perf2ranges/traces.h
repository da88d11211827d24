/* Counts the branches and ranges of samples without stacks. A trace is a taken branch together with
 * the straight run of code after it, so one lookup for each entry counts both. */
#ifndef PERF2RANGES_TRACES_H
#define PERF2RANGES_TRACES_H

#include "common/base/table.h"
#include "filters/perf2ranges/sample.h"

/* In place of a trace's end. */
#define TRACE_OPEN UINT64_MAX         /* After the newest entry. */
#define TRACE_BROKEN (UINT64_MAX - 1) /* The next branch is in another binary. */

struct trace {
    struct trace_key {
        uint64_t from, to, end;
        uint32_t from_binary, to_binary;
    } key;
    uint64_t count;
};

/* `traces` is a table of struct trace. */
void traces_count(struct table *traces, const struct sample *sample);

/* Removes the entries that repeat their neighbour although they cannot have run twice in a row,
 * as some processors record them. Returns how many. */
size_t sample_drop_repeats(struct sample *sample);

#endif
