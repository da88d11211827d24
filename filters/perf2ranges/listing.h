/* The table that --list prints, summed over recordings. */
#ifndef FILTERS_PERF2RANGES_LISTING_H
#define FILTERS_PERF2RANGES_LISTING_H

#include "common/base/output.h"
#include "common/base/table.h"
#include "common/intern/keys.h"
#include "filters/perf2ranges/binaries.h"

struct listing_row {
    struct {
        const struct label *id, *path;
    } key;
    uint64_t samples;
};

/* `rows` is a table of struct listing_row. */
void listing_add(struct table *rows, struct keys *keys, const struct binaries *binaries);
/* The most sampled first. */
void listing_write(struct table *rows, struct output *output);

#endif
