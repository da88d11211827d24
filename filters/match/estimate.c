#include "filters/match/estimate.h"

#include "filters/match/moved_code.h"
#include "filters/match/weights.h"

void estimate_deinit(struct estimate *estimate)
{
    array_deinit(&estimate->lines);
    array_deinit(&estimate->calls);
}

static size_t position_of(const struct anchors *anchors, struct location location)
{
    return (size_t)(anchors_at(anchors, location) - anchors->items.items);
}

static double count_of_call(const struct call_site *call, const struct anchor_count *at)
{
    return call->inlined ? at->count : at->least;
}

/* A function that was hot by its loops must stay so, though their trip counts are unknown. */
static void raise_loops(struct anchor_count *counts, size_t count, const struct anchors *old,
                        double old_sum)
{
    double largest = (double)anchors_largest_count(old), in_loops = 0, others = 0;

    for (size_t i = 0; i < count; i++)
        *(counts[i].in_loop && !counts[i].known ? &in_loops : &others) += counts[i].count;
    if (largest <= SAME_HEAT_FACTOR * (double)old->entries || in_loops <= 0 ||
        SAME_HEAT_FACTOR * (in_loops + others) > old_sum)
        return;
    for (size_t i = 0; i < count; i++)
        if (counts[i].in_loop && !counts[i].known)
            counts[i].count = MIN(counts[i].count * (old_sum - others) / in_loops,
                                  largest * old_sum / (double)old->samples);
}

/* Code has moved only if it also ran about as often as the function is now called. */
static bool fit_to_moved_code(struct function_map *map, struct whole_function *function,
                              struct anchors *new, struct anchor_count *counts)
{
    size_t size = new->items.count * sizeof *counts;
    struct anchor_count *trial = memcpy(xmalloc(size), counts, size);
    bool moved = enter_moved_code(map, function->caller, new, trial);
    double entries = moved ? fit_anchor_counts(&map->new, new, trial, -1) : 0;

    moved = moved && MAX(entries, function->entries) <=
                         SAME_HEAT_FACTOR * MIN(entries, function->entries) + LEAST_ESTIMATE;
    if (moved) {
        memcpy(counts, trial, size);
        function->entries = MAX(entries, function->entries);
    }
    free(trial);
    return moved;
}

struct estimate estimate_whole(struct function_map *map, struct whole_function *function,
                               struct anchors *new, struct anchor_count *counts)
{
    const struct anchors *old = function->match ? function->match->old : NULL;
    struct estimate estimate = {0};
    bool moved = function->caller && fit_to_moved_code(map, function, new, counts);
    double unit = function->entries;

    if (!moved && function->is_hot)
        fit_anchor_counts(&map->new, new, counts, unit);
    ARRAY_EACH(call, &new->calls) {
        const struct anchor_count *at = &counts[position_of(new, call->location)];

        if (at->reached)
            array_push(&estimate.calls,
                       (struct estimated_call){call->location, call->callee,
                                               .count = count_of_call(call, at) / unit});
    }
    if (old)
        raise_loops(counts, new->items.count, old,
                    (double)old->samples * unit / MAX((double)old->entries, function->entries));
    for (size_t i = 0; i < new->items.count; i++)
        if (counts[i].reached)
            array_push(&estimate.lines, (struct estimated_line){new->items.items[i].location,
                                                                counts[i].count / unit});
    return estimate;
}

static double dropped_calls_at(const struct function_match *match, struct location location)
{
    struct call_list calls = anchors_calls_at(match->old, location);
    double dropped = 0;

    for (size_t i = 0; i < calls.count; i++)
        if (!match->calls[&calls.items[i] - match->old->calls.items].callee)
            dropped += (double)calls.items[i].count;
    return dropped;
}

/* For each new anchor, the largest count that was lost between the placed anchors around it. */
static double *find_losses(const struct function_match *match, const struct anchors *new)
{
    double *losses = xcalloc(new->items.count, sizeof *losses), lost = 0;
    size_t next = 0;

    for (size_t i = 0; i < match->old->items.count; i++) {
        const struct anchor *old = &match->old->items.items[i];
        struct mapped_location to = match->locations.items[i];
        const struct anchor *anchor = to.known ? anchors_at(new, to.location) : NULL;
        double dropped = dropped_calls_at(match, old->location);

        lost = MAX(lost, to.known ? dropped : (double)old->count);
        if (!anchor || anchor->traits & TRAIT_LINE_ZERO)
            continue;
        while (next <= (size_t)(anchor - new->items.items))
            losses[next++] = lost;
        lost = dropped;
    }
    while (next < new->items.count)
        losses[next++] = lost;
    return losses;
}

/* For each new call, whether the rewritten profile has it without an estimate. */
static bool *find_placed_calls(const struct function_match *match, const struct anchors *new)
{
    bool *placed = xcalloc(new->calls.count, sizeof *placed);

    for (size_t i = 0; i < match->old->calls.count; i++) {
        struct mapped_call to = match->calls[i];
        const struct call_site *call = to.callee ? anchors_call(new, to.location, to.callee) : NULL;

        if (call)
            placed[call - new->calls.items] = true;
    }
    return placed;
}

/* The new code is taken at its word only where the old binary confirms a good match. Elsewhere a
 * call that the profile lacks is most likely an old one that never ran, unless counts were lost. */
static void add_new_calls(struct estimate *estimate, const struct function_match *match,
                          const struct anchors *new, const struct anchor_count *counts,
                          const double *losses)
{
    bool *placed = find_placed_calls(match, new);
    bool trusted = match->old->detail && !is_poor_fit(match->locations.fit);

    for (size_t i = 0; i < new->calls.count; i++) {
        const struct call_site *call = &new->calls.items[i];
        size_t position = position_of(new, call->location);
        const struct anchor_count *at = &counts[position];
        double count = count_of_call(call, at);

        if (placed[i] || !at->reached)
            continue;
        if (!trusted || !at->certain)
            count = MIN(count, losses[position]);
        if (count < LEAST_SHARE_OF_BRANCH * at->beside)
            count = 0;
        array_push(&estimate->calls,
                   (struct estimated_call){call->location, call->callee,
                                           count / (double)match->old->samples, losses[position]});
    }
    free(placed);
}

/* Negative if the placed counts must tell. */
static double entries_of(const struct anchors *old, const struct anchor_count *counts, size_t count)
{
    if (old->entries)
        return (double)old->entries;
    for (size_t i = 0; i < count; i++)
        if (counts[i].known && counts[i].count > 0)
            return -1;
    return (double)anchors_largest_count(old);
}

struct estimate estimate_repaired(struct function_map *map, const struct function_match *match,
                                  struct anchors *new, struct anchor_count *counts)
{
    const struct anchors *old = match->old;
    double *losses = find_losses(match, new);
    bool is_poor = is_poor_fit(match->locations.fit);
    struct estimate estimate = {0};

    enter_placed_counts(old, &match->locations, new, counts);
    fit_anchor_counts(&map->new, new, counts,
                      is_poor ? entries_of(old, counts, new->items.count) : -1);
    add_new_calls(&estimate, match, new, counts, losses);
    if (is_poor)
        raise_loops(counts, new->items.count, old, (double)old->samples);
    for (size_t i = 0; is_poor && i < new->items.count; i++) {
        const struct anchor_count *at = &counts[i];

        if (at->reached && !at->known && at->count > LEAST_SHARE_OF_BRANCH * at->beside)
            array_push(&estimate.lines, (struct estimated_line){new->items.items[i].location,
                                                                at->count / (double)old->samples});
    }
    free(losses);
    return estimate;
}
