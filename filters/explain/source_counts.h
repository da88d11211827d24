/* Profiles' counts by source file and line. */
#ifndef FILTERS_EXPLAIN_SOURCE_COUNTS_H
#define FILTERS_EXPLAIN_SOURCE_COUNTS_H

#include "filters/explain/call_tree.h"
#include "filters/explain/source_map.h"

/* What one function has on a line. Several can share one, as the instances of a template do. */
struct counted_line {
    struct {
        struct source_position position;
        const struct name *function;
    } key;
    const struct label *unit; /* See source_map_unit. */
    uint64_t counts[MOST_SIDES];
};

struct counted_file {
    const struct label *path, *unit;
    const struct counted_line *lines; /* By number, and then the hottest first. */
    size_t line_count;
    double share; /* Summed over the sides. */
};

struct source_counts {
    struct table lines;
    ARRAY(struct counted_file) files; /* After source_counts_finish; the hottest first. */
    uint64_t totals[MOST_SIDES], without_line[MOST_SIDES];
};

void source_counts_init(struct source_counts *counts);
/* Consults the profile's binaries for what its stream does not say. */
void source_counts_add(struct source_counts *counts, struct loaded_profile *loaded, size_t side);
void source_counts_finish(struct source_counts *counts);
void source_counts_deinit(struct source_counts *counts);

#endif
