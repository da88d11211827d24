/* Outlines of a profile's functions, flattened so that every instance lends evidence. */
#ifndef FILTERS_MATCH_SAMPLED_H
#define FILTERS_MATCH_SAMPLED_H

#include "filters/match/roster.h"

/* Enters the functions of the roster's profile, and finds out what kind of profile it is. With
 * `by_lines_alone`, discriminators take no part in matching and stay as they are. */
void enrol_profile(struct roster *roster, bool by_lines_alone);

#endif
