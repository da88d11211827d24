#include "filters/match/frames.h"

struct cached_arrival {
    struct {
        const struct context *callers;
        const struct name *name;
    } key;
    struct arrival arrival;
};

void frame_mapper_init(struct frame_mapper *mapper, struct pairings *pairings)
{
    *mapper = (struct frame_mapper){pairings, .arrivals = TABLE_OF(struct cached_arrival)};
}

void frame_mapper_deinit(struct frame_mapper *mapper)
{
    table_deinit(&mapper->arrivals);
    array_deinit(&mapper->pending);
}

/* From the arrival at a frame's function to the one at its callee. */
static struct arrival pass_frame(struct pairings *pairings, struct arrival outer,
                                 struct frame frame, const struct name *callee)
{
    struct roster *roster = pairings->roster;
    const struct pairing *caller = pairing_for(pairings, frame.name, 0, outer.successor);
    struct call_fate fate = pairing_call(pairings, caller, frame.location, callee);
    struct arrival inner = {.successor = fate.callee, .stale_at = outer.stale_at};
    struct frame moved = {FRAME_CALL, fate.location,
                          .name = caller->name ? roster_name_for_profile(roster, caller->name)
                                               : frame.name};

    if (!inner.stale_at && (!fate.callee || !frame_equal(&moved, &frame)))
        inner.stale_at = frame.name;
    if (fate.callee)
        inner.callers = context_extend(roster->profile->keys, outer.callers, moved);
    return inner;
}

struct arrival frame_mapper_arrival(struct frame_mapper *mapper,
                                    const struct function_samples *samples)
{
    struct cached_arrival wanted = {.key = {samples->callers, samples->name}};
    const struct cached_arrival *known = NULL;

    while (wanted.key.callers && !(known = table_find(&mapper->arrivals, &wanted))) {
        array_push(&mapper->pending, wanted.key.callers);
        wanted.key.name = wanted.key.callers->frame.name;
        wanted.key.callers = wanted.key.callers->parent;
    }

    struct arrival arrival = known ? known->arrival : (struct arrival){0};

    while (mapper->pending.count) {
        const struct context *context = mapper->pending.items[--mapper->pending.count];
        const struct name *callee =
            mapper->pending.count ? array_last(&mapper->pending)->frame.name : samples->name;
        struct cached_arrival *cached =
            table_insert(&mapper->arrivals, &(struct cached_arrival){.key = {context, callee}});

        arrival = cached->arrival = pass_frame(mapper->pairings, arrival, context->frame, callee);
    }
    return arrival;
}
