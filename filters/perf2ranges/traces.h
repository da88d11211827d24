/* Counts the branches and ranges of samples without stacks. A trace is a taken branch together with
 * the straight run of code after it, so one lookup for each entry counts both. */
#ifndef FILTERS_PERF2RANGES_TRACES_H
#define FILTERS_PERF2RANGES_TRACES_H

#include "common/base/array.h"
#include "common/base/index.h"
#include "filters/perf2ranges/sample.h"

/* In place of a trace's end. */
#define TRACE_OPEN UINT64_MAX         /* After the newest entry. */
#define TRACE_BROKEN (UINT64_MAX - 1) /* The next branch is in another binary. */

struct trace {
    uint64_t from, to, end;
    uint32_t from_binary, to_binary;
    uint64_t count;
};

/* Zeroed, it is empty. */
struct traces {
    ARRAY(struct trace) all;
    struct index index;
};

void traces_count(struct traces *traces, const struct sample *sample);
void traces_deinit(struct traces *traces);

#endif
