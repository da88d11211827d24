/* Compares what two runs did, whatever was inlined and by whichever callers they got there. */
#ifndef FILTERS_OVERLAP_BEHAVIOR_H
#define FILTERS_OVERLAP_BEHAVIOR_H

#include "common/format/any_profile.h"
#include "filters/overlap/measures.h"

struct behavior_overlap {
    double overlap; /* The shape of the two profiles, were they flattened. */
    double chance;  /* What that would lack to 1, if both were recordings of one run. */
    const char *unknown_sampling; /* An input that makes `chance` only a lower bound; or NULL. */
    struct difference_ranking ranking; /* The caller prints it. */
};

struct behavior_overlap compare_behavior(const struct any_profile pair[2], size_t ranked);

/* Says in the report's text how much of the difference chance explains. */
void print_chance(const struct behavior_overlap *behavior, struct overlap_report *report);

#endif
