/* Finds the new names of functions that the new binary lacks. */
#ifndef FILTERS_MATCH_RENAMES_H
#define FILTERS_MATCH_RENAMES_H

#include "filters/match/roster.h"

/* Sets the successors in the roster. No two functions get the same one. */
void find_renames(struct roster *roster);

#endif
