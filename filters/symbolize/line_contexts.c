/* A line-based profile with contexts, in which each inlinee is a context of its own. Totals are in
 * instructions, and lines that never ran are absent. */
#include "common/base/count.h"
#include "filters/symbolize/builder.h"
#include "filters/symbolize/line_counts.h"

/* Several contexts of addresses can share a function profile, and must be added before any maximum
 * is taken. */
struct instruction_count {
    struct {
        struct function_samples *samples;
        const struct source_line *line; /* Stands for the instruction. */
    } key;
    uint64_t count;
};

static void count_function(struct profile_builder *builder, const struct coverage *coverage,
                           struct table *counts)
{
    const struct context *outer =
        callers_of_function(&builder->callers, coverage->context, coverage->function);
    struct profile_scope *scopes = scopes_of(&builder->scope_cache, coverage->function)->scopes;
    const struct source_line *lines = function_source(coverage->function)->lines;

    ARRAY_EACH(run, &coverage->runs) {
        for (const struct source_line *line = &lines[run->first]; line < &lines[run->end]; line++) {
            if (!line->scope)
                continue;

            struct function_samples *samples =
                context_samples(builder, outer, &scopes[line->scope->number]);
            struct instruction_count *entry =
                table_insert(counts, &(struct instruction_count){.key = {samples, line}});

            entry->count = count_add(entry->count, run->count);
            function_samples_add_total(samples, run->count);
        }
    }
}

static void take_line_counts(struct table *counts, struct line_counts *line_counts)
{
    TABLE_EACH(struct instruction_count, entry, counts)
        line_counts_raise(line_counts, entry->key.samples, entry->key.line, entry->count);
    table_deinit(counts);
}

static void count_ranges(struct profile_builder *builder)
{
    struct table counts = TABLE_OF(struct instruction_count);
    const struct function *function = NULL;
    struct coverage coverage;
    struct line_counts line_counts;

    line_counts_init(&line_counts);
    for (coverage_start(&coverage, builder->counts); coverage_next(&coverage);) {
        if (coverage.function != function)
            take_line_counts(&counts, &line_counts);
        if (function && coverage.function->binary != function->binary)
            line_counts_flush(&line_counts);
        function = coverage.function;
        count_function(builder, &coverage, &counts);
    }
    take_line_counts(&counts, &line_counts);
    line_counts_flush(&line_counts);
}

static void add_head(struct profile_builder *builder, const struct context *callers,
                     const struct name *callee, uint64_t count)
{
    /* ip2ranges puts the ranges of a call with few samples in the callee's own profile. */
    if (builder->profile.flags & PROFILE_INFERRED &&
        !profile_find_function(&builder->profile, callers, callee, 0))
        callers = NULL;

    struct function_samples *samples = profile_function(&builder->profile, callers, callee, 0);

    function_samples_add_total(samples, 0);
    samples->head = count_add(samples->head, count);
}

static void count_branch(struct profile_builder *builder, const struct resolved_branch *branch)
{
    struct context_namer *callers = &builder->callers;
    const struct name *callee =
        branch->enters ? callee_name(&builder->scope_cache, branch->to) : NULL;
    struct scope_location site = call_site_of(&builder->scope_cache, branch->from);

    if (!site.scope) {
        if (callee)
            add_head(builder, callers_of_function(callers, branch->context, branch->to), callee,
                     branch->count);
        return;
    }

    /* Even a branch that is no call shows that its context is alive. */
    const struct context *outer =
        callers_of_function(callers, branch->context, branch->from.function);
    struct function_samples *caller = context_samples(builder, outer, site.scope);

    if (callee) {
        function_samples_add_line(caller, site.location, 0);
        function_samples_add_target(caller, site.location, callee, branch->count);
        add_head(builder, callers_through(callers, outer, site), callee, branch->count);
    }
}

/* The count at the lowest location, and at least 1 unless all lines are 0. The lines are not yet
 * finalized. */
static uint64_t estimate_entries(const struct function_samples *samples)
{
    uint64_t lowest = UINT64_MAX, count = 0;

    ARRAY_EACH(line, &samples->lines)
        lowest = MIN(lowest, location_word(line->location));
    ARRAY_EACH(line, &samples->lines)
        if (location_word(line->location) == lowest)
            count = count_add(count, line->count);
    return count ? count : samples->total > 0 || !samples->lines.count;
}

static struct function_samples *infer_call(struct profile *profile,
                                           const struct function_samples *callee)
{
    const struct frame *call = &callee->callers->frame;
    struct function_samples *caller =
        profile_function(profile, callee->callers->parent, call->name, 0);
    uint64_t count = estimate_entries(callee);

    function_samples_add_line(caller, call->location, count);
    function_samples_add_target(caller, call->location, callee->name, count);
    function_samples_add_total(caller, count);
    return caller;
}

static int compare_deepest_last(const void *left, const void *right)
{
    const struct function_samples *const *a = left, *const *b = right;

    return COMPARE(context_depth((*a)->callers), context_depth((*b)->callers));
}

/* No branch enters an inlinee, or a function whose call was older than every sample's branches. The
 * compiler still needs a call in the caller to get to its context. Callees go first, level by
 * level, as their calls may make the caller's function profile. */
static void infer_calls(struct profile *profile)
{
    function_samples_array waiting = {0}, made = {0};

    ARRAY_EACH(samples, &profile->functions)
        array_push(&waiting, *samples);
    array_sort(&waiting, compare_deepest_last);
    for (size_t depth = waiting.count ? context_depth(array_last(&waiting)->callers) : 0; depth > 0;
         depth--) {
        made.count = 0;
        while (waiting.count && context_depth(array_last(&waiting)->callers) == depth) {
            const struct function_samples *callee = waiting.items[--waiting.count];
            size_t known = profile->all_samples.count;
            struct function_samples *caller = callee->head ? NULL : infer_call(profile, callee);

            if (profile->all_samples.count > known)
                array_push(&made, caller);
        }
        ARRAY_EACH(samples, &made)
            array_push(&waiting, *samples);
    }
    array_deinit(&waiting);
    array_deinit(&made);
}

void count_lines_in_contexts(struct profile_builder *builder)
{
    count_ranges(builder);
    ARRAY_EACH(branch, &builder->counts->branches)
        count_branch(builder, branch);
    infer_calls(&builder->profile);
}
