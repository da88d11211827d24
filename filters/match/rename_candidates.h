/* Finds the few new functions that are worth comparing with a missing function: those that share a
 * rare feature with it. Features are parts of the name, the checksum, the layout, callees and
 * callers. */
#ifndef FILTERS_MATCH_RENAME_CANDIDATES_H
#define FILTERS_MATCH_RENAME_CANDIDATES_H

#include "filters/match/function_map.h"

struct rename_candidate {
    const struct name *name;
    bool related;    /* One of the missing function's callers calls it. */
    double strength; /* Rarer features give more. */
};

typedef ARRAY(struct rename_candidate) rename_candidate_array;

struct feature_index {
    struct function_map *map;       /* Borrowed. */
    struct table missing_functions; /* With their features. */
    struct table owners; /* For each of those features, the added functions that have it. */
};

/* Of the function map and the code that has been read, as they are now. */
void feature_index_init(struct feature_index *index, struct function_map *map);
void feature_index_deinit(struct feature_index *index);

/* Fills an empty array, strongest first. The missing function must have been one in
 * feature_index_init. */
void feature_index_find(const struct feature_index *index, const struct map_entry *missing,
                        rename_candidate_array *candidates);

#endif
