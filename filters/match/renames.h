/* Finds the new names of functions that the new binary lacks. */
#ifndef FILTERS_MATCH_RENAMES_H
#define FILTERS_MATCH_RENAMES_H

#include "filters/match/function_map.h"

/* Sets the new names in the function map. No two functions get the same one. */
void find_renames(struct function_map *map);

#endif
