/* The result of a comparison, as figures for scripts and as text for people. */
#ifndef FILTERS_OVERLAP_REPORT_H
#define FILTERS_OVERLAP_REPORT_H

#include "common/base/buffer.h"
#include "common/intern/keys.h"

/* Arrays of two go by side. */
enum pair_side { BASE, TEST };

extern const char *const side_names[2];

struct metric_value {
    const char *metric;
    double value;
};

/* A function, in a calling context if the profile has those. */
struct function_key {
    const struct name *name;
    const struct context *callers;
};

struct overlap_report {
    struct keys *keys;
    ARRAY(struct metric_value) figures; /* Of the whole program. The first is the main one. */
    struct buffer function_figures;     /* Lines of METRIC:FUNCTION, a tab and a fraction. */
    struct buffer text;
};

void report_deinit(struct overlap_report *report);

/* These keep a figure within 0 to 1, which rounding errors may have left, and return it. */
double report_figure(struct overlap_report *report, const char *metric, double value);
double report_function_figure(struct overlap_report *report, const char *metric,
                              struct function_key key, double value);

/* Appends a tab, the fraction and a line end. */
void add_fraction(struct buffer *out, double value);

int function_key_compare(struct function_key a, struct function_key b);
/* With demangled names or as in the profile. The caller frees the result. */
NEVER_NULL char *function_key_text(struct keys *keys, struct function_key key, bool demangled);

#endif
