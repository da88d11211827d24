/* Whether a profile is of this program at all. */
#ifndef FILTERS_MATCH_SAME_PROGRAM_H
#define FILTERS_MATCH_SAME_PROGRAM_H

#include "filters/match/staleness.h"

/* Fails if hardly any of it fits. */
void require_same_program(struct function_map *map, const struct staleness *staleness);

#endif
