/* Profiles of pseudo-probes. A probe takes its instruction's count, and its copies add up. */
#include "common/probes/probes.h"
#include "common/base/count.h"
#include "common/base/range_map.h"
#include "filters/symbolize/builder.h"

enum { ENTRY_PROBE = 1 };

static struct location location_of(const struct probe *probe)
{
    return (struct location){probe->index, probe->discriminator};
}

static struct probe_list probes_in(struct function *function, const struct counted_run *run)
{
    const struct instruction *instructions = function_instructions(function).items;

    return function_probes_between(function, instructions[run->first].address,
                                   instructions[run->end - 1].address);
}

static void fill_probes(struct profile_builder *builder, struct function *function)
{
    struct profile_scope *scopes = scopes_of(&builder->scope_cache, function)->scopes;

    for (size_t i = 0; i < function->range_count; i++) {
        struct probe_list list = function_probes_between(function, function->ranges[i].start,
                                                         function->ranges[i].end - 1);

        for (const struct probe *probe = list.items; probe < list.items + list.count; probe++)
            if (scopes[probe->scope->number].name)
                function_samples_add_line(nested_samples(builder, &scopes[probe->scope->number]),
                                          location_of(probe), 0);
    }
}

static void count_nested(struct profile_builder *builder, const struct coverage *coverage)
{
    struct profile_scope *scopes = scopes_of(&builder->scope_cache, coverage->function)->scopes;

    ARRAY_EACH(run, &coverage->runs) {
        struct probe_list list = probes_in(coverage->function, run);

        for (const struct probe *probe = list.items; probe < list.items + list.count; probe++) {
            if (!scopes[probe->scope->number].name)
                continue;

            struct function_samples *samples =
                nested_samples(builder, &scopes[probe->scope->number]);

            function_samples_add_line(samples, location_of(probe), run->count);
            add_nested_total(samples, run->count);
            if (probe->index == ENTRY_PROBE && !samples->parent)
                samples->head = count_add(samples->head, run->count);
        }
    }
}

void count_probes(struct profile_builder *builder)
{
    struct coverage coverage;

    for (coverage_start(&coverage, builder->counts); coverage_next(&coverage);) {
        count_nested(builder, &coverage);
        fill_with_clones(builder, coverage.function, fill_probes);
    }
    add_nested_targets(builder);
}

/* A scope of one function that ran in a function profile. Its other probes are then known to be 0
 * there. */
struct sampled_scope {
    struct {
        uint64_t scope;
        struct function_samples *samples;
    } key;
};

static void add_count(struct function_samples *samples, struct location location, uint64_t count)
{
    function_samples_add_line(samples, location, count);
    function_samples_add_total(samples, count);
}

/* Inlining left no call probe, so the inlinee's first block stands in for it. */
static void add_inlined_call(struct profile_builder *builder,
                             const struct function_samples *inlinee,
                             const struct profile_scope *scope, uint64_t count)
{
    const struct frame *call = &inlinee->callers->frame;
    struct function_samples *caller = profile_function(&builder->profile, inlinee->callers->parent,
                                                       call->name, scope->caller->checksum);

    add_count(caller, call->location, count);
    function_samples_add_target(caller, call->location, inlinee->name, count);
}

static void count_blocks(struct profile_builder *builder, const struct coverage *coverage,
                         struct table *sampled)
{
    const struct context *outer =
        callers_of_function(&builder->callers, coverage->context, coverage->function);
    struct profile_scope *scopes = scopes_of(&builder->scope_cache, coverage->function)->scopes;

    ARRAY_EACH(run, &coverage->runs) {
        struct probe_list list = probes_in(coverage->function, run);

        for (const struct probe *probe = list.items; probe < list.items + list.count; probe++) {
            if (probe->kind != PROBE_BLOCK || !scopes[probe->scope->number].name)
                continue;

            struct profile_scope *scope = &scopes[probe->scope->number];
            struct function_samples *samples = context_samples(builder, outer, scope);

            table_insert(sampled, &(struct sampled_scope){{probe->scope->number, samples}});
            add_count(samples, location_of(probe), run->count);
            if (probe->index == ENTRY_PROBE)
                samples->head = count_add(samples->head, run->count);
            if (scope->caller && probe->index == scope->first_block)
                add_inlined_call(builder, samples, scope, run->count);
        }
    }
}

static int compare_sampled(const void *left, const void *right)
{
    const struct sampled_scope *a = left, *b = right;

    return COMPARE(a->key.scope, b->key.scope);
}

static void fill_sampled(struct function *function, struct table *sampled)
{
    if (!sampled->count)
        return;

    struct probe_list list = function_probes(function)->probes;
    const struct sampled_scope *entries;

    table_sort(sampled, compare_sampled);
    entries = sampled->entries;
    for (const struct probe *probe = list.items; probe < list.items + list.count; probe++)
        for (size_t i = count_below(probe->scope->number, entries, sampled->count, sizeof *entries);
             i < sampled->count && entries[i].key.scope == probe->scope->number; i++)
            function_samples_add_line(entries[i].key.samples, location_of(probe), 0);
    table_deinit(sampled);
}

/* A call's branch, unlike its range, shows whom it called. */
static void count_calls(struct profile_builder *builder)
{
    ARRAY_EACH(branch, &builder->counts->branches) {
        struct scope_location site = call_site_of(&builder->scope_cache, branch->from);

        if (!site.scope)
            continue;

        const struct context *outer =
            callers_of_function(&builder->callers, branch->context, branch->from.function);
        struct function_samples *samples = context_samples(builder, outer, site.scope);
        const struct name *callee =
            branch->enters ? callee_name(&builder->scope_cache, branch->to) : NULL;

        add_count(samples, site.location, branch->count);
        if (callee)
            function_samples_add_target(samples, site.location, callee, branch->count);
    }
}

void count_probes_in_contexts(struct profile_builder *builder)
{
    struct table sampled = TABLE_OF(struct sampled_scope);
    struct function *function = NULL;
    struct coverage coverage;

    for (coverage_start(&coverage, builder->counts); coverage_next(&coverage);) {
        if (coverage.function != function)
            fill_sampled(function, &sampled);
        function = coverage.function;
        count_blocks(builder, &coverage, &sampled);
    }
    fill_sampled(function, &sampled);
    count_calls(builder);
}
