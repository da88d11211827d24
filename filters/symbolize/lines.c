/* A line-based profile without contexts. Totals are in instruction bytes. */
#include "common/base/count.h"
#include "filters/symbolize/builder.h"
#include "filters/symbolize/maxima.h"

static bool same_location(const struct source_line *a, const struct source_line *b)
{
    return a->scope == b->scope && a->offset == b->offset && a->discriminator == b->discriminator;
}

static void fill_lines(struct builder *builder, struct function *function)
{
    struct part *parts = outline_of(&builder->outlines, function)->parts;
    const struct source_line *lines = function_source(function)->lines;
    size_t count = function_instructions(function).count;

    for (size_t i = 0; i < count; i++)
        if (lines[i].scope && (i == 0 || !same_location(&lines[i], &lines[i - 1])))
            body_add_line(nested_body(builder, &parts[lines[i].scope->number]),
                          (struct location){lines[i].offset, lines[i].discriminator}, 0);
}

static void count_function(struct builder *builder, const struct coverage *coverage,
                           struct maxima *maxima)
{
    struct part *parts = outline_of(&builder->outlines, coverage->function)->parts;
    const struct source_line *lines = function_source(coverage->function)->lines;
    const struct instruction *instructions = function_instructions(coverage->function).items;

    ARRAY_EACH(stretch, &coverage->stretches) {
        for (size_t i = stretch->first; i < stretch->end; i++) {
            if (!lines[i].scope)
                continue;

            struct body *body = nested_body(builder, &parts[lines[i].scope->number]);

            maxima_raise(maxima, body, &lines[i], stretch->count);
            add_nested_total(body, count_multiply(stretch->count, instructions[i].size));
        }
    }
}

static void add_heads(struct builder *builder)
{
    ARRAY_EACH(edge, &builder->trace->edges) {
        struct part *parts = edge->enters ? outline_of(&builder->outlines, edge->to)->parts : NULL;

        if (parts) {
            struct body *body = nested_body(builder, &parts[0]);

            body->head = count_add(body->head, edge->count);
        }
    }
}

void count_lines(struct builder *builder)
{
    const struct binary *binary = NULL;
    struct coverage coverage;
    struct maxima maxima;

    maxima_init(&maxima);
    for (coverage_start(&coverage, builder->trace); coverage_next(&coverage);) {
        if (coverage.function->binary != binary)
            maxima_flush(&maxima);
        binary = coverage.function->binary;
        count_function(builder, &coverage, &maxima);
        fill_with_clones(builder, coverage.function, fill_lines);
    }
    maxima_flush(&maxima);
    add_heads(builder);
    add_nested_targets(builder);
}
