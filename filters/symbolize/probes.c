/* Profiles of pseudo-probes. A probe takes its instruction's count, and its copies add up. */
#include "common/binary/probes.h"
#include "common/base/count.h"
#include "common/binary/range_map.h"
#include "filters/symbolize/builder.h"

enum { ENTRY_PROBE = 1 };

static struct location location_of(const struct probe *probe)
{
    return (struct location){probe->index, probe->discriminator};
}

static struct probe_list probes_in(struct function *function, const struct stretch *stretch)
{
    const struct instruction *instructions = function_instructions(function).items;

    return function_probes_between(function, instructions[stretch->first].address,
                                   instructions[stretch->end - 1].address);
}

static void fill_probes(struct builder *builder, struct function *function)
{
    struct part *parts = outline_of(&builder->outlines, function)->parts;

    for (size_t i = 0; i < function->range_count; i++) {
        struct probe_list list = function_probes_between(function, function->ranges[i].start,
                                                         function->ranges[i].end - 1);

        for (const struct probe *probe = list.items; probe < list.items + list.count; probe++)
            if (parts[probe->scope->number].name)
                body_add_line(nested_body(builder, &parts[probe->scope->number]),
                              location_of(probe), 0);
    }
}

static void count_nested(struct builder *builder, const struct coverage *coverage)
{
    struct part *parts = outline_of(&builder->outlines, coverage->function)->parts;

    ARRAY_EACH(stretch, &coverage->stretches) {
        struct probe_list list = probes_in(coverage->function, stretch);

        for (const struct probe *probe = list.items; probe < list.items + list.count; probe++) {
            if (!parts[probe->scope->number].name)
                continue;

            struct body *body = nested_body(builder, &parts[probe->scope->number]);

            body_add_line(body, location_of(probe), stretch->count);
            add_nested_total(body, stretch->count);
            if (probe->index == ENTRY_PROBE && !body->parent)
                body->head = count_add(body->head, stretch->count);
        }
    }
}

void count_probes(struct builder *builder)
{
    struct coverage coverage;

    for (coverage_start(&coverage, builder->trace); coverage_next(&coverage);) {
        count_nested(builder, &coverage);
        fill_with_clones(builder, coverage.function, fill_probes);
    }
    add_nested_targets(builder);
}

/* A part of one function that ran in a body. Its other probes are then known to be 0 there. */
struct sampled_part {
    struct {
        uint64_t part;
        struct body *body;
    } key;
};

static void add_count(struct body *body, struct location location, uint64_t count)
{
    body_add_line(body, location, count);
    body_add_total(body, count);
}

/* Inlining left no call probe, so the inlinee's first block stands in for it. */
static void add_inlined_call(struct builder *builder, const struct body *inlinee,
                             const struct part *part, uint64_t count)
{
    const struct frame *call = &inlinee->callers->frame;
    struct body *caller = profile_function(&builder->profile, inlinee->callers->parent, call->name,
                                           part->caller->checksum);

    add_count(caller, call->location, count);
    body_add_target(caller, call->location, inlinee->name, count);
}

static void count_blocks(struct builder *builder, const struct coverage *coverage,
                         struct table *sampled)
{
    const struct context *outer =
        callers_of_function(&builder->callers, coverage->context, coverage->function);
    struct part *parts = outline_of(&builder->outlines, coverage->function)->parts;

    ARRAY_EACH(stretch, &coverage->stretches) {
        struct probe_list list = probes_in(coverage->function, stretch);

        for (const struct probe *probe = list.items; probe < list.items + list.count; probe++) {
            if (probe->kind != PROBE_BLOCK || !parts[probe->scope->number].name)
                continue;

            struct part *part = &parts[probe->scope->number];
            struct body *body = context_body(builder, outer, part);

            table_insert(sampled, &(struct sampled_part){{probe->scope->number, body}});
            add_count(body, location_of(probe), stretch->count);
            if (probe->index == ENTRY_PROBE)
                body->head = count_add(body->head, stretch->count);
            if (part->caller && probe->index == part->first_block)
                add_inlined_call(builder, body, part, stretch->count);
        }
    }
}

static int compare_sampled(const void *left, const void *right)
{
    const struct sampled_part *a = left, *b = right;

    return COMPARE(a->key.part, b->key.part);
}

static void fill_sampled(struct function *function, struct table *sampled)
{
    if (!sampled->count)
        return;

    struct probe_list list = function_probes(function)->probes;
    const struct sampled_part *entries;

    table_sort(sampled, compare_sampled);
    entries = sampled->entries;
    for (const struct probe *probe = list.items; probe < list.items + list.count; probe++)
        for (size_t i = count_below(probe->scope->number, entries, sampled->count, sizeof *entries);
             i < sampled->count && entries[i].key.part == probe->scope->number; i++)
            body_add_line(entries[i].key.body, location_of(probe), 0);
    table_deinit(sampled);
}

/* A call's branch, unlike its range, shows whom it called. */
static void count_calls(struct builder *builder)
{
    ARRAY_EACH(edge, &builder->trace->edges) {
        struct site site = site_of(&builder->outlines, edge->from);

        if (!site.part)
            continue;

        const struct context *outer =
            callers_of_function(&builder->callers, edge->context, edge->from.function);
        struct body *body = context_body(builder, outer, site.part);
        const struct name *callee = edge->enters ? callee_name(&builder->outlines, edge->to) : NULL;

        add_count(body, site.location, edge->count);
        if (callee)
            body_add_target(body, site.location, callee, edge->count);
    }
}

void count_probes_in_contexts(struct builder *builder)
{
    struct table sampled = TABLE_OF(struct sampled_part);
    struct function *function = NULL;
    struct coverage coverage;

    for (coverage_start(&coverage, builder->trace); coverage_next(&coverage);) {
        if (coverage.function != function)
            fill_sampled(function, &sampled);
        function = coverage.function;
        count_blocks(builder, &coverage, &sampled);
    }
    fill_sampled(function, &sampled);
    count_calls(builder);
}
