/* Every distinct key with its merged value, in memory. Each record goes to one of three stores:
 *
 *     bodies.h    the counts of sample profiles, under their context, function and checksum
 *     counted.h   instrumentation, under its function and hash; only here are values vectors
 *     shelves.h   all the rest, in hash tables of whole keys
 *
 * The first two make use of a function's records arriving together, and so spare most look-ups: on
 * shelves, sample profiles take twice as long. Each store writes one type at a time, in the order
 * of sort(1) in the C locale. A tab sorts before all that a field can hold, so that is the order of
 * the fields' ranks in atoms.h. */
#ifndef FILTERS_AGGREGATE_TOTALS_H
#define FILTERS_AGGREGATE_TOTALS_H

#include "filters/aggregate/bodies.h"
#include "filters/aggregate/counted.h"
#include "filters/aggregate/shelves.h"

struct totals {
    struct atoms atoms;
    struct bodies bodies;
    struct counted counted;
    struct shelves shelves;
};

/* `keys` must outlive the totals, which must not move. */
void totals_init(struct totals *totals, struct keys *keys, bool expand);
void totals_add(struct totals *totals, const struct record *record, struct weight weight);
void totals_deinit(struct totals *totals);

/* Writes the records and the definitions that they need. Nothing may be added afterwards. */
void totals_write(struct totals *totals, struct output *output);

#endif
