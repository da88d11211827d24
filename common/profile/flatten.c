#include "common/profile/flatten.h"

#include "common/base/count.h"
#include "common/base/table.h"

static void start_without_contexts(struct profile *out, const struct profile *in)
{
    out->flags = in->flags & ~(unsigned)PROFILE_CONTEXTS;
    ARRAY_EACH(symbol, &in->symbols)
        array_push(&out->symbols, *symbol);
}

static struct function_samples *base_of(struct profile *out, const struct function_samples *samples)
{
    return profile_function(out, NULL, samples->name, samples->checksum);
}

void profile_merge_contexts(struct profile *out, const struct profile *in)
{
    start_without_contexts(out, in);
    ARRAY_EACH(function, &in->functions)
        profile_add_samples(out, base_of(out, *function), *function);
    profile_finalize(out);
}

/* Adds the function profile's own counts, with a call in place of each inlinee. */
static void add_with_calls(struct function_samples *into, const struct function_samples *samples,
                           uint64_t attributes)
{
    struct function_samples own = *samples;

    own.attributes = attributes;
    if (samples->parent)
        own.head = function_samples_entries(samples);
    ARRAY_EACH(each, &samples->inlinees) {
        const struct function_samples *inlinee = *each;
        uint64_t entries = function_samples_entries(inlinee);

        function_samples_add_line(into, inlinee->site, entries);
        function_samples_add_target(into, inlinee->site, inlinee->name, entries);
        own.total = count_add(count_subtract(own.total, inlinee->total), entries);
    }
    function_samples_add_counts(into, &own);
}

static void flatten_samples(struct profile *out, const struct function_samples *samples)
{
    add_with_calls(base_of(out, samples), samples, 0);
    /* A copied inlinee's counts are in its base profile already. */
    ARRAY_EACH(inlinee, &samples->inlinees)
        if (!((*inlinee)->attributes & ATTRIBUTE_COPIED_TO_BASE))
            flatten_samples(out, *inlinee);
}

void profile_flatten(struct profile *out, const struct profile *in)
{
    start_without_contexts(out, in);
    out->flags &= ~(unsigned)PROFILE_PREINLINED;
    ARRAY_EACH(function, &in->functions)
        flatten_samples(out, *function);
    profile_finalize(out);
}

static void unnest_samples(struct profile *out, const struct context *callers,
                           const struct function_samples *samples)
{
    add_with_calls(profile_function(out, callers, samples->name, samples->checksum), samples,
                   samples->attributes | (samples->parent ? ATTRIBUTE_WAS_INLINED : 0));
    ARRAY_EACH(inlinee, &samples->inlinees) {
        struct frame frame = {FRAME_CALL, (*inlinee)->site, .name = samples->name};

        if (!((*inlinee)->attributes & ATTRIBUTE_COPIED_TO_BASE))
            unnest_samples(out, context_extend(out->keys, callers, frame), *inlinee);
    }
}

void profile_unnest(struct profile *out, const struct profile *in)
{
    start_without_contexts(out, in);
    out->flags |= PROFILE_CONTEXTS;
    ARRAY_EACH(function, &in->functions)
        unnest_samples(out, (*function)->callers, *function);
    profile_finalize(out);
}

/* Frames carry no checksum, so a context hangs under the heaviest version of its caller. */
struct calling_context {
    struct {
        const struct context *callers;
        const struct name *name;
    } key;
    struct function_samples *samples;
};

static struct table list_callers(const struct profile *profile)
{
    struct table callers = TABLE_OF(struct calling_context);

    ARRAY_EACH(each, &profile->functions) {
        struct function_samples *samples = *each;
        struct calling_context *caller = table_insert(
            &callers, &(struct calling_context){.key = {samples->callers, samples->name}});

        if (!caller->samples || samples->total > caller->samples->total)
            caller->samples = samples;
    }
    return callers;
}

/* The tree of contexts, by function profile id. */
struct context_family {
    const struct function_samples *caller, *first_callee, *next_callee;
};

struct nesting {
    struct profile *out;
    struct context_family *families;
    bool copy_to_base;
};

static struct context_family *find_families(const struct profile *in)
{
    struct context_family *families = xcalloc(in->all_samples.count, sizeof *families);
    struct table callers = list_callers(in);

    ARRAY_EACH(each, &in->functions) {
        const struct context *context = (*each)->callers;

        if (!context)
            continue;
        const struct calling_context *caller = table_find(
            &callers, &(struct calling_context){.key = {context->parent, context->frame.name}});
        if (!caller)
            continue;
        families[(*each)->id].caller = caller->samples;
        families[(*each)->id].next_callee = families[caller->samples->id].first_callee;
        families[caller->samples->id].first_callee = *each;
    }
    table_deinit(&callers);
    return families;
}

struct nested_call {
    struct {
        struct location site;
        const struct name *callee; /* NULL stands for any. */
    } key;
};

static bool is_nested(const struct table *calls, struct location site, const struct name *callee)
{
    return table_find(calls, &(struct nested_call){{site, callee}}) != NULL;
}

/* Copies lines and targets, less the calls that became inlinees. Returns the count so removed. */
static uint64_t add_lines_without(struct function_samples *into,
                                  const struct function_samples *from, const struct table *calls)
{
    const struct target *targets = from->targets.items;
    uint64_t removed = 0;
    size_t next = 0;

    ARRAY_EACH(line, &from->lines) {
        uint64_t left = line->count;
        size_t first = next;

        for (; next < from->targets.count && location_equal(targets[next].location, line->location);
             next++)
            if (is_nested(calls, line->location, targets[next].name))
                left = count_subtract(left, targets[next].count);
        removed = count_add(removed, line->count - left);
        if (!left && is_nested(calls, line->location, NULL))
            continue;
        function_samples_add_line(into, line->location, left);
        for (size_t i = first; i < next; i++)
            if (!is_nested(calls, line->location, targets[i].name))
                function_samples_add_target(into, line->location, targets[i].name,
                                            targets[i].count);
    }
    return removed;
}

/* Returns the total that `into` gains. */
static uint64_t nest_samples(const struct nesting *nesting, struct function_samples *into,
                             const struct function_samples *from)
{
    struct table calls = TABLE_OF(struct nested_call);
    struct function_samples rest = *from;

    for (const struct function_samples *callee = nesting->families[from->id].first_callee; callee;
         callee = nesting->families[callee->id].next_callee) {
        struct location site = callee->callers->frame.location;
        struct function_samples *inlinee =
            profile_inlinee(nesting->out, into, site, callee->name, callee->checksum);

        rest.total = count_add(rest.total, nest_samples(nesting, inlinee, callee));
        inlinee->attributes |= nesting->copy_to_base ? ATTRIBUTE_COPIED_TO_BASE : 0;
        table_insert(&calls, &(struct nested_call){{site, callee->name}});
        table_insert(&calls, &(struct nested_call){{site, NULL}});
    }
    rest.total = count_subtract(rest.total, add_lines_without(into, from, &calls));
    rest.lines.count = rest.targets.count = 0;
    profile_add_samples(nesting->out, into, &rest);
    table_deinit(&calls);
    return rest.total;
}

void profile_nest(struct profile *out, const struct profile *in, bool copy_to_base)
{
    struct nesting nesting = {out, find_families(in), copy_to_base};

    start_without_contexts(out, in);
    ARRAY_EACH(function, &in->functions) {
        if (nesting.families[(*function)->id].caller && !copy_to_base)
            continue;
        struct function_samples *base = base_of(out, *function);
        uint64_t attributes = base->attributes;

        nest_samples(&nesting, base, *function);
        /* What was decided for one caller does not overrule the function's own profile. */
        if ((*function)->callers && profile_find_function(in, NULL, base->name, base->checksum))
            base->attributes = attributes;
    }
    free(nesting.families);
    profile_finalize(out);
}
