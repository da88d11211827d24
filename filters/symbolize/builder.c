#include "filters/symbolize/builder.h"

#include "common/base/count.h"
#include "common/binary/source.h"

/* NOLINTNEXTLINE(misc-no-recursion): common/binary bounds the depth of inlining. */
struct body *nested_body(struct builder *builder, struct part *part)
{
    if (part->body)
        return part->body;
    part->body = part->caller
                     ? profile_inlinee(&builder->profile, nested_body(builder, part->caller),
                                       part->site, part->name, part->checksum)
                     : profile_function(&builder->profile, NULL, part->name, part->checksum);
    body_add_total(part->body, 0);
    return part->body;
}

void add_nested_total(struct body *body, uint64_t count)
{
    for (; body; body = body->parent)
        body_add_total(body, count);
}

struct body *context_body(struct builder *builder, const struct context *outer, struct part *part)
{
    const struct context *callers = callers_of_part(&builder->callers, outer, part);

    if (!part->body || part->body->callers != callers) {
        part->body = profile_function(&builder->profile, callers, part->name, part->checksum);
        part->body->attributes |= part->caller || part->adrift ? ATTRIBUTE_WAS_INLINED : 0;
        body_add_total(part->body, 0);
    }
    return part->body;
}

void add_nested_targets(struct builder *builder)
{
    ARRAY_EACH(edge, &builder->trace->edges) {
        const struct name *callee = edge->enters ? callee_name(&builder->outlines, edge->to) : NULL;
        struct site site = callee ? site_of(&builder->outlines, edge->from) : (struct site){0};

        if (site.part)
            body_add_target(nested_body(builder, site.part), site.location, callee, edge->count);
    }
}

void fill_with_clones(struct builder *builder, struct function *function,
                      void (*fill)(struct builder *, struct function *))
{
    struct function *clone = function;

    if (outline_of(&builder->outlines, function)->zero_filled)
        return;
    do {
        if (functions_share_unit(clone, function) &&
            (clone == function || strcmp(function_name(clone), function_name(function)) == 0)) {
            struct outline *outline = outline_of(&builder->outlines, clone);

            outline->zero_filled = true;
            if (outline->parts)
                fill(builder, clone);
        }
        clone = function_next_namesake(clone);
    } while (clone != function);
}

/* The oldest branch of a sample has no range, so calls can outnumber their instruction. */
static void raise_to_targets(struct body *body)
{
    for (size_t first = 0, next = 0; first < body->targets.count; first = next) {
        struct location location = body->targets.items[first].location;
        struct line *line = body_find_line(body, location);
        uint64_t calls = 0;

        for (; next < body->targets.count &&
               location_equal(body->targets.items[next].location, location);
             next++)
            calls = count_add(calls, body->targets.items[next].count);
        line->count = MAX(line->count, calls);
    }
}

static bool is_ambiguous(const struct name *name)
{
    struct text text = name_text(name);

    return text_take_prefix(&text, "__cxx_global_var_init") ||
           text_take_prefix(&text, "__tls_init");
}

static void drop_ambiguous(body_array *bodies)
{
    size_t kept = 0;

    ARRAY_EACH(body, bodies)
        if (!is_ambiguous((*body)->name))
            bodies->items[kept++] = *body;
    bodies->count = kept;
}

void builder_finish(struct builder *builder)
{
    struct profile *profile = &builder->profile;

    profile_settle(profile);
    ARRAY_EACH(body, &profile->functions)
        raise_to_targets(*body);
    drop_ambiguous(&profile->functions);
    ARRAY_EACH(body, &profile->bodies)
        drop_ambiguous(&(*body)->inlinees);
}
