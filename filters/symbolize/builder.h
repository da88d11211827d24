/* What the four ways of counting share: the profile that is being built, and where in it a part of
 * a function belongs. */
#ifndef FILTERS_SYMBOLIZE_BUILDER_H
#define FILTERS_SYMBOLIZE_BUILDER_H

#include "filters/symbolize/callers.h"
#include "filters/symbolize/coverage.h"

struct builder {
    struct profile profile; /* Its flags say which way is taken. */
    struct trace *trace;
    struct outlines outlines;
    struct callers callers;
};

/* These fill the profile from the trace. */
void count_lines(struct builder *builder);
void count_lines_in_contexts(struct builder *builder);
void count_probes(struct builder *builder);
void count_probes_in_contexts(struct builder *builder);

/* Without contexts: the part's body, nested in those of its callers. */
struct body *nested_body(struct builder *builder, struct part *part);

/* Adds to the totals of a nested body and of all around it. */
void add_nested_total(struct body *body, uint64_t count);

/* With contexts: the part's own top-level body. `outer` is from callers_of_function. */
struct body *context_body(struct builder *builder, const struct context *outer, struct part *part);

/* Without contexts: adds the call target of each branch that enters a function. */
void add_nested_targets(struct builder *builder);

/* Without contexts: calls `fill` once for the function and each of its clones, unless that was done
 * before. Code that never ran in a sampled function is known to be cold. */
void fill_with_clones(struct builder *builder, struct function *function,
                      void (*fill)(struct builder *, struct function *));

/* Settles the profile, raises lines to their call targets, and drops functions whose names mean
 * something else in every file. */
void builder_finish(struct builder *builder);

#endif
