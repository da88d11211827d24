/* Measures of overlap that several comparisons use. */
#ifndef FILTERS_OVERLAP_MEASURES_H
#define FILTERS_OVERLAP_MEASURES_H

#include "common/base/count.h"
#include "filters/overlap/grid.h"
#include "filters/overlap/report.h"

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
struct membership {
    uint64_t both, only[2];
};

static inline void membership_add(struct membership *membership, bool in_base, bool in_test)
{
    membership->both += in_base && in_test;
    membership->only[BASE] += in_base && !in_test;
    membership->only[TEST] += !in_base && in_test;
}

/* The columns of the two kinds of row below. */
#define FIGURE_TITLES "<metric\toverlap\tin both\tonly in base\tonly in test"

/* These report a figure and add its row, which after put_figure the caller must end. */
void put_figure(struct report *report, struct grid *grid, const char *metric, double value);
void put_membership(struct report *report, struct grid *grid, const char *metric,
                    const struct membership *membership);

/* A function's part in what the main figure lacks to 100%. */
struct difference {
    struct subject subject;
    double shares[2];
    double common; /* Its part in the figure. */
    const char *remark;
};

/* The largest differences. Zero all but `wanted` at first. */
struct ranking {
    size_t wanted;
    ARRAY(struct difference) kept;
    double least; /* Smaller ones cannot be among those wanted. */
};

void ranking_add(struct ranking *ranking, struct difference difference);
/* Adds it to the report's text, unless it is empty, and releases it. */
void ranking_print(struct ranking *ranking, struct report *report);

#endif
