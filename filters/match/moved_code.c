#include "filters/match/moved_code.h"

#include "filters/match/weights.h"

static void enter_count(struct anchor_count *counts, const struct anchors *new,
                        struct location location, uint64_t count)
{
    const struct anchor *anchor = anchors_at(new, location);

    if (!anchor)
        return;

    struct anchor_count *at = &counts[anchor - new->items.items];

    *at = (struct anchor_count){at->count + (double)count, .known = true, .weight = 1};
}

void enter_placed_counts(const struct anchors *old, const struct location_map *locations,
                         const struct anchors *new, struct anchor_count *counts)
{
    for (size_t i = 0; i < old->items.count; i++)
        if (locations->items[i].known)
            enter_count(counts, new, locations->items[i].location, old->items.items[i].count);
    ARRAY_EACH(location, &locations->unsampled)
        enter_count(counts, new, *location, 0);
}

static bool is_lost(const struct function_match *match, const struct anchor *sampled)
{
    return !match_holds(match) || !match->locations.items[sampled - match->old->items.items].known;
}

/* With the old binary, they include those that never ran, unless they follow a placed one. */
static void list_lost(struct anchors *lost, const struct function_match *match)
{
    const struct anchors *all = anchors_fullest(match->old);
    bool among_lost = !match_holds(match);

    ARRAY_EACH(anchor, &all->items) {
        const struct anchor *sampled = anchors_at(match->old, anchor->location);
        struct call_list calls = anchors_calls_at(all, anchor->location);

        among_lost = sampled ? is_lost(match, sampled) : among_lost;
        if (!among_lost)
            continue;
        anchors_add(lost, *anchor);
        for (size_t i = 0; i < calls.count; i++)
            anchors_add_call(lost, calls.items[i]);
    }
    anchors_finalize(lost);
}

bool enter_moved_code(struct function_map *map, const struct function_match *caller,
                      const struct anchors *new, struct anchor_count *counts)
{
    struct anchors lost = {.name = caller->old->name};
    struct location_map locations;

    list_lost(&lost, caller);
    lost.detail = caller->old->detail ? &lost : NULL;
    location_map_init(&locations, map, &lost, new);

    bool found =
        locations.fit.evidence - BY_CHANCE * (double)locations.fit.lines >= CONVINCING_MOVE;

    if (found)
        enter_placed_counts(&lost, &locations, new, counts);
    location_map_deinit(&locations);
    anchors_deinit(&lost);
    return found;
}
