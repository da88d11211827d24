#include "filters/symbolize/callers.h"

struct named_context {
    const struct context *frames;
    struct resolved_address call; /* Of the innermost frame. */
    bool known;
};

void callers_init(struct context_namer *callers, const struct address_counts *input,
                  struct scope_cache *scope_cache, size_t max_cycle)
{
    size_t count = scope_cache->keys->contexts.count;

    *callers =
        (struct context_namer){.input = input, .scope_cache = scope_cache, .max_cycle = max_cycle};
    callers->named = xcalloc(count + 1, sizeof *callers->named);
    tail_calls_init(&callers->tail_calls);
}

void callers_deinit(struct context_namer *callers)
{
    tail_calls_deinit(&callers->tail_calls);
    free(callers->named);
    array_deinit(&callers->pending);
}

static bool same_call(const struct frame *a, const struct frame *b)
{
    return a->name == b->name && location_equal(a->location, b->location);
}

/* Whether the frames after `earlier`, up to `latest`, repeat those that come before it. */
static bool repeats(const struct context *latest, const struct context *earlier)
{
    for (const struct context *twin = earlier->parent; latest != earlier;
         latest = latest->parent, twin = twin->parent)
        if (!same_call(&latest->frame, &twin->frame))
            return false;
    return true;
}

/* Adds a frame. If that completes a second round of recursion, the context goes back to the end of
 * the first, so no context holds a block of frames twice in a row. */
static const struct context *extend(struct context_namer *callers, const struct context *outer,
                                    struct scope_location site)
{
    struct frame frame = {FRAME_CALL, site.location, .name = site.scope->name};
    size_t longest = MIN(callers->max_cycle, (context_depth(outer) + 1) / 2);
    const struct context *earlier = outer;

    for (size_t round = 1; round <= longest; round++, earlier = earlier->parent)
        if (same_call(&earlier->frame, &frame) && repeats(outer, earlier))
            return earlier;
    return context_extend(callers->scope_cache->keys, outer, frame);
}

/* NOLINTNEXTLINE(misc-no-recursion): common/binary bounds the depth of inlining. */
const struct context *callers_of_scope(struct context_namer *callers, const struct context *outer,
                                       struct profile_scope *scope)
{
    if (!scope->caller)
        return scope->lost_caller ? NULL : outer;
    if (!scope->callers_known || scope->outer != outer) {
        scope->callers =
            callers_through(callers, outer, (struct scope_location){scope->caller, scope->site});
        scope->outer = outer;
        scope->callers_known = true;
    }
    return scope->callers;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
const struct context *callers_through(struct context_namer *callers, const struct context *outer,
                                      struct scope_location site)
{
    return site.scope ? extend(callers, callers_of_scope(callers, outer, site.scope), site) : NULL;
}

static const struct context *reach(struct context_namer *callers, const struct named_context *outer,
                                   struct function *function)
{
    if (!outer || !outer->call.function)
        return NULL;

    const struct context *frames = outer->frames;
    struct resolved_address_list jumps =
        tail_calls_between(&callers->tail_calls, outer->call, function);

    for (size_t i = 0; i < jumps.count; i++)
        frames =
            callers_through(callers, frames, call_site_of(callers->scope_cache, jumps.items[i]));
    return frames;
}

static struct named_context *entry_of(const struct context_namer *callers,
                                      const struct context *addresses)
{
    return addresses ? &callers->named[addresses->id] : NULL;
}

/* Its parent is already named. */
static void name_context(struct context_namer *callers, const struct context *addresses)
{
    struct resolved_address call =
        resolve_address(callers->input, addresses->frame.binary, addresses->frame.address);
    struct scope_location site = call_site_of(callers->scope_cache, call);
    struct named_context named = {.known = true};

    if (site.scope) {
        const struct context *outer =
            reach(callers, entry_of(callers, addresses->parent), call.function);

        named.frames = callers_through(callers, outer, site);
        named.call = call;
    }
    *entry_of(callers, addresses) = named;
}

const struct context *callers_of_function(struct context_namer *callers,
                                          const struct context *addresses,
                                          struct function *function)
{
    context_path *pending = &callers->pending;

    for (const struct context *step = addresses; step && !entry_of(callers, step)->known;
         step = step->parent)
        array_push(pending, step);
    while (pending->count)
        name_context(callers, pending->items[--pending->count]);
    return reach(callers, entry_of(callers, addresses), function);
}
