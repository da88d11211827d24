/* What the four ways of counting share: the profile that is being built, and where in it a scope of
 * a function belongs. */
#ifndef FILTERS_SYMBOLIZE_BUILDER_H
#define FILTERS_SYMBOLIZE_BUILDER_H

#include "filters/symbolize/callers.h"
#include "filters/symbolize/coverage.h"

struct profile_builder {
    struct profile profile; /* Its flags say which way is taken. */
    struct resolved_counts *counts;
    struct scope_cache scope_cache;
    struct context_namer callers;
};

/* These fill the profile from the resolved counts. */
void count_lines(struct profile_builder *builder);
void count_lines_in_contexts(struct profile_builder *builder);
void count_probes(struct profile_builder *builder);
void count_probes_in_contexts(struct profile_builder *builder);

/* Without contexts: the scope's function profile, nested in those of its callers. */
struct function_samples *nested_samples(struct profile_builder *builder,
                                        struct profile_scope *scope);

/* Adds to the totals of a nested function profile and of all around it. */
void add_nested_total(struct function_samples *samples, uint64_t count);

/* With contexts: the scope's own top-level function profile. `outer` is from callers_of_function.
 */
struct function_samples *context_samples(struct profile_builder *builder,
                                         const struct context *outer, struct profile_scope *scope);

/* Without contexts: adds the call target of each branch that enters a function. */
void add_nested_targets(struct profile_builder *builder);

/* Without contexts: calls `fill` once for the function and each of its clones, unless that was done
 * before. Code that never ran in a sampled function is known to be cold. */
void fill_with_clones(struct profile_builder *builder, struct function *function,
                      void (*fill)(struct profile_builder *, struct function *));

/* Finalizes the profile, raises lines to their call targets, and drops functions whose names mean
 * something else in every file. */
void builder_finish(struct profile_builder *builder);

#endif
