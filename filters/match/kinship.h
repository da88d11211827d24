/* Whether a profile is of this program at all. */
#ifndef FILTERS_MATCH_KINSHIP_H
#define FILTERS_MATCH_KINSHIP_H

#include "filters/match/staleness.h"

/* Fails if hardly any of it fits. */
void require_kinship(struct roster *roster, const struct staleness *staleness);

#endif
