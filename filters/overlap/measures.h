/* Measures of overlap that several comparisons use. */
#ifndef FILTERS_OVERLAP_MEASURES_H
#define FILTERS_OVERLAP_MEASURES_H

#include "common/base/count.h"
#include "filters/overlap/report.h"
#include "filters/overlap/text_table.h"

/* Sums over a profile are real numbers, which do not saturate as counts do. */
static inline double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static inline double lesser_share(const uint64_t counts[2], const double sums[2])
{
    return MIN(share_of((double)counts[BASE], sums[BASE]),
               share_of((double)counts[TEST], sums[TEST]));
}

/* How two sets meet. */
struct set_overlap {
    uint64_t both, only[2];
};

static inline void set_overlap_add(struct set_overlap *sets, bool in_base, bool in_test)
{
    sets->both += in_base && in_test;
    sets->only[BASE] += in_base && !in_test;
    sets->only[TEST] += !in_base && in_test;
}

/* The columns of the two kinds of row below. */
#define FIGURE_TITLES "<metric\toverlap\tin both\tonly in base\tonly in test"

/* These report a figure and add its row, which after put_figure the caller must end. */
void put_figure(struct overlap_report *report, struct text_table *table, const char *metric,
                double value);
void put_set_overlap(struct overlap_report *report, struct text_table *table, const char *metric,
                     const struct set_overlap *sets);

/* A function's part in what the main figure lacks to 100%. */
struct function_difference {
    struct function_key key;
    double shares[2];
    double common; /* Its part in the figure. */
    const char *remark;
};

/* The largest differences. Zero all but `wanted` at first. */
struct difference_ranking {
    size_t wanted;
    ARRAY(struct function_difference) kept;
    double least; /* Smaller ones cannot be among those wanted. */
};

void ranking_add(struct difference_ranking *ranking, struct function_difference difference);
/* Adds it to the report's text, unless it is empty, and releases it. */
void ranking_print(struct difference_ranking *ranking, const char *metric,
                   struct overlap_report *report);

#endif
