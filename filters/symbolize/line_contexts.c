/* A line-based profile with contexts, in which each inlinee is a context of its own. Totals are in
 * instructions, and lines that never ran are absent. */
#include "common/base/count.h"
#include "filters/symbolize/builder.h"
#include "filters/symbolize/maxima.h"

/* Several contexts of addresses can share a body, and must be added before any maximum is taken. */
struct instruction_count {
    struct {
        struct body *body;
        const struct source_line *line; /* Stands for the instruction. */
    } key;
    uint64_t count;
};

static void count_function(struct builder *builder, const struct coverage *coverage,
                           struct table *counts)
{
    const struct context *outer =
        callers_of_function(&builder->callers, coverage->context, coverage->function);
    struct part *parts = outline_of(&builder->outlines, coverage->function)->parts;
    const struct source_line *lines = function_source(coverage->function)->lines;

    ARRAY_EACH(stretch, &coverage->stretches) {
        for (const struct source_line *line = &lines[stretch->first]; line < &lines[stretch->end];
             line++) {
            if (!line->scope)
                continue;

            struct body *body = context_body(builder, outer, &parts[line->scope->number]);
            struct instruction_count *entry =
                table_insert(counts, &(struct instruction_count){.key = {body, line}});

            entry->count = count_add(entry->count, stretch->count);
            body_add_total(body, stretch->count);
        }
    }
}

static void take_maxima(struct table *counts, struct maxima *maxima)
{
    TABLE_EACH(struct instruction_count, entry, counts)
        maxima_raise(maxima, entry->key.body, entry->key.line, entry->count);
    table_deinit(counts);
}

static void count_ranges(struct builder *builder)
{
    struct table counts = TABLE_OF(struct instruction_count);
    const struct function *function = NULL;
    struct coverage coverage;
    struct maxima maxima;

    maxima_init(&maxima);
    for (coverage_start(&coverage, builder->trace); coverage_next(&coverage);) {
        if (coverage.function != function)
            take_maxima(&counts, &maxima);
        if (function && coverage.function->binary != function->binary)
            maxima_flush(&maxima);
        function = coverage.function;
        count_function(builder, &coverage, &counts);
    }
    take_maxima(&counts, &maxima);
    maxima_flush(&maxima);
}

static void add_head(struct builder *builder, const struct context *callers,
                     const struct name *callee, uint64_t count)
{
    /* ip2ranges puts the ranges of a call with few samples in the callee's own profile. */
    if (builder->profile.flags & PROFILE_INFERRED &&
        !profile_find_function(&builder->profile, callers, callee, 0))
        callers = NULL;

    struct body *body = profile_function(&builder->profile, callers, callee, 0);

    body_add_total(body, 0);
    body->head = count_add(body->head, count);
}

static void count_branch(struct builder *builder, const struct edge *edge)
{
    struct callers *callers = &builder->callers;
    const struct name *callee = edge->enters ? callee_name(&builder->outlines, edge->to) : NULL;
    struct site site = site_of(&builder->outlines, edge->from);

    if (!site.part) {
        if (callee)
            add_head(builder, callers_of_function(callers, edge->context, edge->to), callee,
                     edge->count);
        return;
    }

    /* Even a branch that is no call shows that its context is alive. */
    const struct context *outer = callers_of_function(callers, edge->context, edge->from.function);
    struct body *caller = context_body(builder, outer, site.part);

    if (callee) {
        body_add_line(caller, site.location, 0);
        body_add_target(caller, site.location, callee, edge->count);
        add_head(builder, callers_through(callers, outer, site), callee, edge->count);
    }
}

/* The count at the lowest location, and at least 1 unless all lines are 0. The lines are not yet
 * settled. */
static uint64_t estimate_entries(const struct body *body)
{
    uint64_t lowest = UINT64_MAX, count = 0;

    ARRAY_EACH(line, &body->lines)
        lowest = MIN(lowest, location_word(line->location));
    ARRAY_EACH(line, &body->lines)
        if (location_word(line->location) == lowest)
            count = count_add(count, line->count);
    return count ? count : body->total > 0 || !body->lines.count;
}

static struct body *infer_call(struct profile *profile, const struct body *callee)
{
    const struct frame *call = &callee->callers->frame;
    struct body *caller = profile_function(profile, callee->callers->parent, call->name, 0);
    uint64_t count = estimate_entries(callee);

    body_add_line(caller, call->location, count);
    body_add_target(caller, call->location, callee->name, count);
    body_add_total(caller, count);
    return caller;
}

static int compare_deepest_last(const void *left, const void *right)
{
    const struct body *const *a = left, *const *b = right;

    return COMPARE(context_depth((*a)->callers), context_depth((*b)->callers));
}

/* No branch enters an inlinee, or a function whose call was older than every sample's branches. The
 * compiler still needs a call in the caller to get to its context. Callees go first, level by
 * level, as their calls may make the caller's body. */
static void infer_calls(struct profile *profile)
{
    body_array waiting = {0}, made = {0};

    ARRAY_EACH(body, &profile->functions)
        array_push(&waiting, *body);
    array_sort(&waiting, compare_deepest_last);
    for (size_t depth = waiting.count ? context_depth(array_last(&waiting)->callers) : 0; depth > 0;
         depth--) {
        made.count = 0;
        while (waiting.count && context_depth(array_last(&waiting)->callers) == depth) {
            const struct body *callee = waiting.items[--waiting.count];
            size_t known = profile->bodies.count;
            struct body *caller = callee->head ? NULL : infer_call(profile, callee);

            if (profile->bodies.count > known)
                array_push(&made, caller);
        }
        ARRAY_EACH(body, &made)
            array_push(&waiting, *body);
    }
    array_deinit(&waiting);
    array_deinit(&made);
}

void count_lines_in_contexts(struct builder *builder)
{
    count_ranges(builder);
    ARRAY_EACH(edge, &builder->trace->edges)
        count_branch(builder, edge);
    infer_calls(&builder->profile);
}
