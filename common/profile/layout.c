#include "common/profile/layout.h"

#include "common/base/count.h"
#include "common/base/table.h"

static void start_without_contexts(struct profile *out, const struct profile *in)
{
    out->flags = in->flags & ~(unsigned)PROFILE_CONTEXTS;
    ARRAY_EACH(symbol, &in->symbols)
        array_push(&out->symbols, *symbol);
}

static struct body *base_of(struct profile *out, const struct body *body)
{
    return profile_function(out, NULL, body->name, body->checksum);
}

void profile_merge_contexts(struct profile *out, const struct profile *in)
{
    start_without_contexts(out, in);
    ARRAY_EACH(function, &in->functions)
        profile_add_body(out, base_of(out, *function), *function);
    profile_settle(out);
}

/* Adds the body's own counts, with a call in place of each inlinee. */
static void add_with_calls(struct body *into, const struct body *body, uint64_t attributes)
{
    struct body own = *body;

    own.attributes = attributes;
    if (body->parent)
        own.head = body_entries(body);
    ARRAY_EACH(each, &body->inlinees) {
        const struct body *inlinee = *each;
        uint64_t entries = body_entries(inlinee);

        body_add_line(into, inlinee->site, entries);
        body_add_target(into, inlinee->site, inlinee->name, entries);
        own.total = count_add(count_subtract(own.total, inlinee->total), entries);
    }
    body_add_counts(into, &own);
}

static void flatten_body(struct profile *out, const struct body *body)
{
    add_with_calls(base_of(out, body), body, 0);
    /* A copied inlinee's counts are in its base profile already. */
    ARRAY_EACH(inlinee, &body->inlinees)
        if (!((*inlinee)->attributes & ATTRIBUTE_COPIED_TO_BASE))
            flatten_body(out, *inlinee);
}

void profile_flatten(struct profile *out, const struct profile *in)
{
    start_without_contexts(out, in);
    out->flags &= ~(unsigned)PROFILE_PREINLINED;
    ARRAY_EACH(function, &in->functions)
        flatten_body(out, *function);
    profile_settle(out);
}

static void unnest_body(struct profile *out, const struct context *callers, const struct body *body)
{
    add_with_calls(profile_function(out, callers, body->name, body->checksum), body,
                   body->attributes | (body->parent ? ATTRIBUTE_WAS_INLINED : 0));
    ARRAY_EACH(inlinee, &body->inlinees) {
        struct frame frame = {FRAME_CALL, (*inlinee)->site, .name = body->name};

        if (!((*inlinee)->attributes & ATTRIBUTE_COPIED_TO_BASE))
            unnest_body(out, context_extend(out->keys, callers, frame), *inlinee);
    }
}

void profile_unnest(struct profile *out, const struct profile *in)
{
    start_without_contexts(out, in);
    out->flags |= PROFILE_CONTEXTS;
    ARRAY_EACH(function, &in->functions)
        unnest_body(out, (*function)->callers, *function);
    profile_settle(out);
}

/* Frames carry no checksum, so a context hangs under the heaviest version of its caller. */
struct caller {
    struct {
        const struct context *callers;
        const struct name *name;
    } key;
    struct body *body;
};

static struct table list_callers(const struct profile *profile)
{
    struct table callers = TABLE_OF(struct caller);

    ARRAY_EACH(each, &profile->functions) {
        struct body *body = *each;
        struct caller *caller =
            table_insert(&callers, &(struct caller){.key = {body->callers, body->name}});

        if (!caller->body || body->total > caller->body->total)
            caller->body = body;
    }
    return callers;
}

/* The tree of contexts, by body id. */
struct family {
    const struct body *caller, *first_callee, *next_callee;
};

struct nesting {
    struct profile *out;
    struct family *families;
    bool copy_to_base;
};

static struct family *find_families(const struct profile *in)
{
    struct family *families = xcalloc(in->bodies.count, sizeof *families);
    struct table callers = list_callers(in);

    ARRAY_EACH(each, &in->functions) {
        const struct context *context = (*each)->callers;

        if (!context)
            continue;
        const struct caller *caller =
            table_find(&callers, &(struct caller){.key = {context->parent, context->frame.name}});
        if (!caller)
            continue;
        families[(*each)->id].caller = caller->body;
        families[(*each)->id].next_callee = families[caller->body->id].first_callee;
        families[caller->body->id].first_callee = *each;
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
static uint64_t add_lines_without(struct body *into, const struct body *from,
                                  const struct table *calls)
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
        body_add_line(into, line->location, left);
        for (size_t i = first; i < next; i++)
            if (!is_nested(calls, line->location, targets[i].name))
                body_add_target(into, line->location, targets[i].name, targets[i].count);
    }
    return removed;
}

/* Returns the total that `into` gains. */
static uint64_t nest_body(const struct nesting *nesting, struct body *into, const struct body *from)
{
    struct table calls = TABLE_OF(struct nested_call);
    struct body rest = *from;

    for (const struct body *callee = nesting->families[from->id].first_callee; callee;
         callee = nesting->families[callee->id].next_callee) {
        struct location site = callee->callers->frame.location;
        struct body *inlinee =
            profile_inlinee(nesting->out, into, site, callee->name, callee->checksum);

        rest.total = count_add(rest.total, nest_body(nesting, inlinee, callee));
        inlinee->attributes |= nesting->copy_to_base ? ATTRIBUTE_COPIED_TO_BASE : 0;
        table_insert(&calls, &(struct nested_call){{site, callee->name}});
        table_insert(&calls, &(struct nested_call){{site, NULL}});
    }
    rest.total = count_subtract(rest.total, add_lines_without(into, from, &calls));
    rest.lines.count = rest.targets.count = 0;
    profile_add_body(nesting->out, into, &rest);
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
        struct body *base = base_of(out, *function);
        uint64_t attributes = base->attributes;

        nest_body(&nesting, base, *function);
        /* What was decided for one caller does not overrule the function's own profile. */
        if ((*function)->callers && profile_find_function(in, NULL, base->name, base->checksum))
            base->attributes = attributes;
    }
    free(nesting.families);
    profile_settle(out);
}
