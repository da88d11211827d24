/* A line ran as often as its hottest instruction. Counts of one binary are gathered here and then
 * added to their function profiles, so that those of several binaries add up. */
#ifndef FILTERS_SYMBOLIZE_LINE_COUNTS_H
#define FILTERS_SYMBOLIZE_LINE_COUNTS_H

#include "common/base/table.h"
#include "common/code/source.h"
#include "common/profile/profile.h"

struct line_counts {
    struct table lines;
};

void line_counts_init(struct line_counts *line_counts);

/* `count` is the instruction's. */
void line_counts_raise(struct line_counts *line_counts, struct function_samples *samples,
                       const struct source_line *line, uint64_t count);

/* Leaves it empty, with nothing to release. */
void line_counts_flush(struct line_counts *line_counts);

#endif
