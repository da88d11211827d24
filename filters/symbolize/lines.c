/* A line-based profile without contexts. Totals are in instruction bytes. */
#include "common/base/count.h"
#include "filters/symbolize/builder.h"
#include "filters/symbolize/line_counts.h"

static bool same_location(const struct source_line *a, const struct source_line *b)
{
    return a->scope == b->scope && a->offset == b->offset && a->discriminator == b->discriminator;
}

static void fill_lines(struct profile_builder *builder, struct function *function)
{
    struct profile_scope *scopes = scopes_of(&builder->scope_cache, function)->scopes;
    const struct source_line *lines = function_source(function)->lines;
    size_t count = function_instructions(function).count;

    for (size_t i = 0; i < count; i++)
        if (lines[i].scope && (i == 0 || !same_location(&lines[i], &lines[i - 1])))
            function_samples_add_line(nested_samples(builder, &scopes[lines[i].scope->number]),
                                      (struct location){lines[i].offset, lines[i].discriminator},
                                      0);
}

static void count_function(struct profile_builder *builder, const struct coverage *coverage,
                           struct line_counts *line_counts)
{
    struct profile_scope *scopes = scopes_of(&builder->scope_cache, coverage->function)->scopes;
    const struct source_line *lines = function_source(coverage->function)->lines;
    const struct instruction *instructions = function_instructions(coverage->function).items;

    ARRAY_EACH(run, &coverage->runs) {
        for (size_t i = run->first; i < run->end; i++) {
            if (!lines[i].scope)
                continue;

            struct function_samples *samples =
                nested_samples(builder, &scopes[lines[i].scope->number]);

            line_counts_raise(line_counts, samples, &lines[i], run->count);
            add_nested_total(samples, count_multiply(run->count, instructions[i].size));
        }
    }
}

static void add_heads(struct profile_builder *builder)
{
    ARRAY_EACH(branch, &builder->counts->branches) {
        struct profile_scope *scopes =
            branch->enters ? scopes_of(&builder->scope_cache, branch->to)->scopes : NULL;

        if (scopes) {
            struct function_samples *samples = nested_samples(builder, &scopes[0]);

            samples->head = count_add(samples->head, branch->count);
        }
    }
}

void count_lines(struct profile_builder *builder)
{
    const struct binary *binary = NULL;
    struct coverage coverage;
    struct line_counts line_counts;

    line_counts_init(&line_counts);
    for (coverage_start(&coverage, builder->counts); coverage_next(&coverage);) {
        if (coverage.function->binary != binary)
            line_counts_flush(&line_counts);
        binary = coverage.function->binary;
        count_function(builder, &coverage, &line_counts);
        fill_with_clones(builder, coverage.function, fill_lines);
    }
    line_counts_flush(&line_counts);
    add_heads(builder);
    add_nested_targets(builder);
}
