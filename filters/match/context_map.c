#include "filters/match/context_map.h"

struct cached_context {
    struct {
        const struct context *callers;
        const struct name *name;
    } key;
    struct mapped_context mapped;
};

void context_map_init(struct context_map *contexts, struct matcher *matcher)
{
    *contexts = (struct context_map){matcher, .cache = TABLE_OF(struct cached_context)};
}

void context_map_deinit(struct context_map *contexts)
{
    table_deinit(&contexts->cache);
    array_deinit(&contexts->pending);
}

/* From the mapped context at a frame's function to the one at its callee. */
static struct mapped_context pass_frame(struct matcher *matcher, struct mapped_context outer,
                                        struct frame frame, const struct name *callee)
{
    struct function_map *map = matcher->map;
    const struct function_match *caller = matcher_find(matcher, frame.name, 0, outer.new_name);
    struct mapped_call mapped = match_call(matcher, caller, frame.location, callee);
    struct mapped_context inner = {.new_name = mapped.callee, .stale_at = outer.stale_at};
    struct frame moved = {FRAME_CALL, mapped.location,
                          .name = caller->name ? function_map_name_for_profile(map, caller->name)
                                               : frame.name};

    if (!inner.stale_at && (!mapped.callee || !frame_equal(&moved, &frame)))
        inner.stale_at = frame.name;
    if (mapped.callee)
        inner.callers = context_extend(map->profile->keys, outer.callers, moved);
    return inner;
}

struct mapped_context context_map_find(struct context_map *contexts,
                                       const struct function_samples *samples)
{
    struct cached_context wanted = {.key = {samples->callers, samples->name}};
    const struct cached_context *known = NULL;

    while (wanted.key.callers && !(known = table_find(&contexts->cache, &wanted))) {
        array_push(&contexts->pending, wanted.key.callers);
        wanted.key.name = wanted.key.callers->frame.name;
        wanted.key.callers = wanted.key.callers->parent;
    }

    struct mapped_context mapped = known ? known->mapped : (struct mapped_context){0};

    while (contexts->pending.count) {
        const struct context *context = contexts->pending.items[--contexts->pending.count];
        const struct name *callee =
            contexts->pending.count ? array_last(&contexts->pending)->frame.name : samples->name;
        struct cached_context *cached =
            table_insert(&contexts->cache, &(struct cached_context){.key = {context, callee}});

        mapped = cached->mapped = pass_frame(contexts->matcher, mapped, context->frame, callee);
    }
    return mapped;
}
