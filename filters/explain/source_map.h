/* From a profile's locations to source lines. The stream's `source` records say where functions
 * start. The binaries say that for other functions, and give the lines of probes. */
#ifndef FILTERS_EXPLAIN_SOURCE_MAP_H
#define FILTERS_EXPLAIN_SOURCE_MAP_H

#include "filters/explain/loaded_profile.h"

struct source_position {
    const struct label *file;
    uint64_t line;
};

struct source_map {
    struct loaded_profile *loaded; /* Borrowed; gains the starts that the binaries give. */
    struct table probes, line_files, units;
};

void source_map_init(struct source_map *map, struct loaded_profile *loaded);
void source_map_deinit(struct source_map *map);

/* False if it is unknown. */
bool source_map_find(const struct source_map *map, const struct name *function,
                     struct location location, struct source_position *position);

/* The main file of a compilation unit that has code from this file, or NULL. */
const struct label *source_map_unit(const struct source_map *map, const struct label *file);

#endif
