#include "filters/symbolize/builder.h"

#include "common/base/count.h"
#include "common/code/source.h"

/* NOLINTNEXTLINE(misc-no-recursion): common/binary bounds the depth of inlining. */
struct function_samples *nested_samples(struct profile_builder *builder,
                                        struct profile_scope *scope)
{
    if (scope->samples)
        return scope->samples;
    scope->samples =
        scope->caller ? profile_inlinee(&builder->profile, nested_samples(builder, scope->caller),
                                        scope->site, scope->name, scope->checksum)
                      : profile_function(&builder->profile, NULL, scope->name, scope->checksum);
    function_samples_add_total(scope->samples, 0);
    return scope->samples;
}

void add_nested_total(struct function_samples *samples, uint64_t count)
{
    for (; samples; samples = samples->parent)
        function_samples_add_total(samples, count);
}

struct function_samples *context_samples(struct profile_builder *builder,
                                         const struct context *outer, struct profile_scope *scope)
{
    const struct context *callers = callers_of_scope(&builder->callers, outer, scope);

    if (!scope->samples || scope->samples->callers != callers) {
        scope->samples = profile_function(&builder->profile, callers, scope->name, scope->checksum);
        scope->samples->attributes |=
            scope->caller || scope->lost_caller ? ATTRIBUTE_WAS_INLINED : 0;
        function_samples_add_total(scope->samples, 0);
    }
    return scope->samples;
}

void add_nested_targets(struct profile_builder *builder)
{
    ARRAY_EACH(branch, &builder->counts->branches) {
        const struct name *callee =
            branch->enters ? callee_name(&builder->scope_cache, branch->to) : NULL;
        struct scope_location site =
            callee ? call_site_of(&builder->scope_cache, branch->from) : (struct scope_location){0};

        if (site.scope)
            function_samples_add_target(nested_samples(builder, site.scope), site.location, callee,
                                        branch->count);
    }
}

void fill_with_clones(struct profile_builder *builder, struct function *function,
                      void (*fill)(struct profile_builder *, struct function *))
{
    struct function *clone = function;

    if (scopes_of(&builder->scope_cache, function)->zero_filled)
        return;
    do {
        if (functions_share_unit(clone, function) &&
            (clone == function || strcmp(function_name(clone), function_name(function)) == 0)) {
            struct function_scopes *entry = scopes_of(&builder->scope_cache, clone);

            entry->zero_filled = true;
            if (entry->scopes)
                fill(builder, clone);
        }
        clone = function_next_namesake(clone);
    } while (clone != function);
}

/* The oldest branch of a sample has no range, so calls can outnumber their instruction. */
static void raise_to_targets(struct function_samples *samples)
{
    for (size_t first = 0, next = 0; first < samples->targets.count; first = next) {
        struct location location = samples->targets.items[first].location;
        struct line *line = function_samples_find_line(samples, location);
        uint64_t calls = 0;

        for (; next < samples->targets.count &&
               location_equal(samples->targets.items[next].location, location);
             next++)
            calls = count_add(calls, samples->targets.items[next].count);
        line->count = MAX(line->count, calls);
    }
}

static bool is_ambiguous(const struct name *name)
{
    struct text text = name_text(name);

    return text_take_prefix(&text, "__cxx_global_var_init") ||
           text_take_prefix(&text, "__tls_init");
}

static void drop_ambiguous(function_samples_array *all_samples)
{
    size_t kept = 0;

    ARRAY_EACH(samples, all_samples)
        if (!is_ambiguous((*samples)->name))
            all_samples->items[kept++] = *samples;
    all_samples->count = kept;
}

void builder_finish(struct profile_builder *builder)
{
    struct profile *profile = &builder->profile;

    profile_finalize(profile);
    ARRAY_EACH(samples, &profile->functions)
        raise_to_targets(*samples);
    drop_ambiguous(&profile->functions);
    ARRAY_EACH(samples, &profile->all_samples)
        drop_ambiguous(&(*samples)->inlinees);
}
