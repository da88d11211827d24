/* A line ran as often as its hottest instruction. Counts of one binary are gathered here and then
 * added to their bodies, so that those of several binaries add up. */
#ifndef FILTERS_SYMBOLIZE_MAXIMA_H
#define FILTERS_SYMBOLIZE_MAXIMA_H

#include "common/base/table.h"
#include "common/binary/source.h"
#include "common/profile/profile.h"

struct maxima {
    struct table lines;
};

void maxima_init(struct maxima *maxima);

/* `count` is the instruction's. */
void maxima_raise(struct maxima *maxima, struct body *body, const struct source_line *line,
                  uint64_t count);

/* Leaves it empty, with nothing to release. */
void maxima_flush(struct maxima *maxima);

#endif
