/* --check: whether a compiler that built this binary would have found its way in the profile. */
#ifndef FILTERS_MATCH_CHECK_H
#define FILTERS_MATCH_CHECK_H

#include "filters/match/function_map.h"

/* Shares of the samples, by what the binary lacks. */
struct name_check {
    double missing;      /* In functions that it has under no such name. */
    double other_suffix; /* Of those, in static functions that it has with another unique suffix. */
    const struct name *old, *new; /* The heaviest such pair; or NULL. */
};

/* Call it after mark_foreign. It may read more of the binary. */
struct name_check check_names(struct function_map *map);

/* Names the cause and the remedy, if static functions have changed their suffixes. */
void explain_suffixes(const struct name_check *check);

#endif
