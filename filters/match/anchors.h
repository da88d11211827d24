/* Finds the locations and calls in a binary's code. */
#ifndef FILTERS_MATCH_ANCHORS_H
#define FILTERS_MATCH_ANCHORS_H

#include "filters/match/catalogue.h"

/* Adds to the outlines of the function and of everything that was inlined into it. */
void find_anchors(struct catalogue *catalogue, struct function *function);

#endif
