#include "filters/symbolize/callers.h"

struct named_context {
    const struct context *frames;
    struct spot call; /* Of the innermost frame. */
    bool known;
};

void callers_init(struct callers *callers, const struct intake *intake, struct outlines *outlines,
                  size_t max_cycle)
{
    size_t count = outlines->keys->contexts.count;

    *callers = (struct callers){.intake = intake, .outlines = outlines, .max_cycle = max_cycle};
    callers->named = xcalloc(count + 1, sizeof *callers->named);
    tail_calls_init(&callers->tail_calls);
}

void callers_deinit(struct callers *callers)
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
static const struct context *extend(struct callers *callers, const struct context *outer,
                                    struct site site)
{
    struct frame frame = {FRAME_CALL, site.location, .name = site.part->name};
    size_t longest = MIN(callers->max_cycle, (context_depth(outer) + 1) / 2);
    const struct context *earlier = outer;

    for (size_t round = 1; round <= longest; round++, earlier = earlier->parent)
        if (same_call(&earlier->frame, &frame) && repeats(outer, earlier))
            return earlier;
    return context_extend(callers->outlines->keys, outer, frame);
}

/* NOLINTNEXTLINE(misc-no-recursion): common/binary bounds the depth of inlining. */
const struct context *callers_of_part(struct callers *callers, const struct context *outer,
                                      struct part *part)
{
    if (!part->caller)
        return part->adrift ? NULL : outer;
    if (!part->callers_known || part->outer != outer) {
        part->callers = callers_through(callers, outer, (struct site){part->caller, part->site});
        part->outer = outer;
        part->callers_known = true;
    }
    return part->callers;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
const struct context *callers_through(struct callers *callers, const struct context *outer,
                                      struct site site)
{
    return site.part ? extend(callers, callers_of_part(callers, outer, site.part), site) : NULL;
}

static const struct context *reach(struct callers *callers, const struct named_context *outer,
                                   struct function *function)
{
    if (!outer || !outer->call.function)
        return NULL;

    const struct context *frames = outer->frames;
    struct spot_list jumps = tail_calls_between(&callers->tail_calls, outer->call, function);

    for (size_t i = 0; i < jumps.count; i++)
        frames = callers_through(callers, frames, site_of(callers->outlines, jumps.items[i]));
    return frames;
}

static struct named_context *entry_of(const struct callers *callers,
                                      const struct context *addresses)
{
    return addresses ? &callers->named[addresses->id] : NULL;
}

/* Its parent is already named. */
static void name_context(struct callers *callers, const struct context *addresses)
{
    struct spot call = spot_at(callers->intake, addresses->frame.binary, addresses->frame.address);
    struct site site = site_of(callers->outlines, call);
    struct named_context named = {.known = true};

    if (site.part) {
        const struct context *outer =
            reach(callers, entry_of(callers, addresses->parent), call.function);

        named.frames = callers_through(callers, outer, site);
        named.call = call;
    }
    *entry_of(callers, addresses) = named;
}

const struct context *callers_of_function(struct callers *callers, const struct context *addresses,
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
