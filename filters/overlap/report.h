/* The result of a comparison, as figures for scripts and as text for people. */
#ifndef FILTERS_OVERLAP_REPORT_H
#define FILTERS_OVERLAP_REPORT_H

#include "common/base/buffer.h"
#include "common/intern/keys.h"

/* Arrays of two go by side. */
enum side { BASE, TEST };

extern const char *const side_names[2];

struct figure {
    const char *metric;
    double value;
};

/* A function, in a calling context if the profile has those. */
struct subject {
    const struct name *name;
    const struct context *callers;
};

struct report {
    struct keys *keys;
    ARRAY(struct figure) figures;   /* Of the whole program. The first is the main one. */
    struct buffer function_figures; /* Lines of METRIC:FUNCTION, a tab and a fraction. */
    struct buffer text;
};

void report_deinit(struct report *report);

/* These keep a figure within 0 to 1, which rounding errors may have left, and return it. */
double report_figure(struct report *report, const char *metric, double value);
double report_function_figure(struct report *report, const char *metric, struct subject subject,
                              double value);

/* Appends a tab, the fraction and a line end. */
void add_fraction(struct buffer *out, double value);

int subject_compare(struct subject a, struct subject b);
/* With demangled names or as in the profile. The caller frees the result. */
NEVER_NULL char *subject_text(struct keys *keys, struct subject subject, bool demangled);

#endif
