#include "filters/match/function_match.h"

#include "common/base/count.h"
#include "common/base/progress.h"
#include "filters/match/missing_functions.h"
#include "filters/match/unchanged.h"
#include "filters/match/weights.h"

struct cached_match {
    struct {
        const struct anchors *old;
        const struct name *new_name;
    } key;
    struct function_match *match;
};

static bool has_moved(const struct function_match *match)
{
    for (size_t i = 0; i < match->old->items.count; i++) {
        struct mapped_location to = match->locations.items[i];

        if (!to.known || !location_equal(to.location, match->old->items.items[i].location))
            return true;
    }
    return false;
}

static double share_placed(const struct function_match *match)
{
    uint64_t placed = 0, all = 0;

    for (size_t i = 0; i < match->old->items.count; i++) {
        uint64_t weight = count_add(match->old->items.items[i].count, 1);

        all = count_add(all, weight);
        placed = count_add(placed, match->locations.items[i].known ? weight : 0);
    }
    return count_share(placed, all);
}

/* A small function cannot offer much evidence either way, and gets the benefit of the doubt. */
static bool is_beyond_repair(struct function_fit fit)
{
    return fit_share(fit) < LEAST_FIT && fit.best_evidence - fit.evidence > CONVINCING_SHORTFALL;
}

/* The old binary shows more of what has changed, but must not cost a function its repair. */
static bool fits_without_old_code(struct function_match *match, struct function_map *map,
                                  const struct anchors *new)
{
    struct anchors sampled = *match->old;

    sampled.detail = NULL;
    if (!match->old->detail || is_beyond_repair(fit_between(map, &sampled, new)))
        return false;
    /* A line's columns still help. A probe has only those of the code that happens to follow it. */
    if (map->location_kind.probes) {
        location_map_deinit(&match->locations);
        location_map_init(&match->locations, map, &sampled, new);
    }
    return true;
}

static enum match_state place(struct function_match *match, struct function_map *map,
                              const struct anchors *new)
{
    const struct anchors *old = match->old;
    bool mismatched = old->checksum != match->checksum;

    if (!new || is_unmoved(map, old, new)) {
        location_map_init_unmoved(&match->locations, old);
        if (mismatched)
            return MATCH_BEYOND_REPAIR;
    } else {
        location_map_init(&match->locations, map, old, new);
        if (is_beyond_repair(match->locations.fit) && !fits_without_old_code(match, map, new))
            return MATCH_BEYOND_REPAIR;
    }
    match->calls = map_call_sites(map, old, new, &match->locations, mismatched);
    if (mismatched && share_placed(match) < LEAST_PROBES_PLACED)
        return MATCH_BEYOND_REPAIR;
    return mismatched || has_moved(match) ? MATCH_REPAIRED : MATCH_UNMOVED;
}

static void function_match_init(struct function_match *match, struct function_map *map,
                                const struct anchors *old, const struct name *new_name)
{
    *match = (struct function_match){.old = old, .name = new_name};
    if (!new_name) {
        bool gone = function_map_entry(map, old->name)->missing_reason == MISSING_GONE;

        match->state = gone ? MATCH_GONE : MATCH_FOREIGN;
        return;
    }

    const struct anchors *new = anchors_to_compare(map, old, new_name);

    /* The descriptor of a function that was compiled elsewhere may be missing. */
    match->checksum = binary_index_function(&map->new, new_name)->anchors.checksum;
    if (!match->checksum || !old->checksum)
        match->checksum = old->checksum;
    match->state = place(match, map, new);
    if (match->state == MATCH_REPAIRED)
        new_locations_init(&match->new_locations, old,
                           binary_index_anchors_with_flow(&map->new, new_name), &match->locations);
}

const struct function_match *matcher_pair(struct matcher *matcher, const struct anchors *old,
                                          const struct name *new_name)
{
    struct cached_match *cached =
        table_insert(&matcher->table, &(struct cached_match){.key = {old, new_name}});

    if (!cached->match) {
        cached->match = xmalloc(sizeof *cached->match);
        function_match_init(cached->match, matcher->map, old, new_name);
    }
    return cached->match;
}

/* A missing callee is gone if its caller no longer has a call that could reach another binary. */
static void mark_dropped_callees(struct function_map *map, const struct function_match *match)
{
    for (size_t i = 0; i < match->old->calls.count; i++)
        if (!match_holds(match) || !match->calls[i].callee)
            mark_gone(map, match->old->calls.items[i].callee);
}

void matcher_init(struct matcher *matcher, struct function_map *map)
{
    struct progress progress;

    *matcher = (struct matcher){map, TABLE_OF(struct cached_match)};
    progress_start(&progress, "functions", map->profiled.count);
    ARRAY_EACH(entry, &map->profiled) {
        const struct name *new_name = function_map_new_name(map, (*entry)->name);

        ARRAY_EACH(version, &(*entry)->versions)
            if (new_name)
                mark_dropped_callees(map, matcher_pair(matcher, *version, new_name));
        progress_update(&progress, (uint64_t)(entry - map->profiled.items));
    }
    progress_finish(&progress);
    mark_gone_roots(map);
}

void matcher_deinit(struct matcher *matcher)
{
    TABLE_EACH(struct cached_match, cached, &matcher->table) {
        location_map_deinit(&cached->match->locations);
        new_locations_deinit(&cached->match->new_locations);
        free(cached->match->calls);
        free(cached->match);
    }
    table_deinit(&matcher->table);
}

const struct function_match *matcher_find(struct matcher *matcher, const struct name *name,
                                          uint64_t checksum, const struct name *new_name)
{
    struct function_map *map = matcher->map;
    const struct name *own = function_map_name(map, name);

    if (!new_name || !binary_index_defines(&map->new, new_name))
        new_name = function_map_new_name(map, own);
    return matcher_pair(matcher, function_map_version(map, own, checksum), new_name);
}

/* Flow-sensitive bits stay with the location that they refine. */
static struct location with_later_bits(const struct function_map *map, struct location new,
                                       struct location old)
{
    new.discriminator |= old.discriminator & ~map->location_kind.discriminator_mask;
    return new;
}

struct mapped_location match_location(const struct matcher *matcher,
                                      const struct function_match *match, struct location location)
{
    const struct anchors *old = match->old;

    if (!match_holds(match))
        return (struct mapped_location){location, match->state == MATCH_FOREIGN};

    const struct anchor *anchor = anchors_at(old, function_map_location(matcher->map, location));
    struct mapped_location to = match->locations.items[anchor - old->items.items];

    to.location = with_later_bits(matcher->map, to.location, location);
    return to;
}

struct mapped_call match_call(const struct matcher *matcher, const struct function_match *match,
                              struct location location, const struct name *callee)
{
    struct function_map *map = matcher->map;
    const struct name *own = function_map_name(map, callee);
    struct mapped_call mapped = {location, NULL};

    if (match->state == MATCH_FOREIGN) {
        const struct name *new_name = function_map_new_name(map, own);

        return (struct mapped_call){location, new_name ? new_name : own};
    }
    if (match_holds(match)) {
        const struct call_site *call =
            anchors_call(match->old, function_map_location(map, location), own);

        mapped = match->calls[call - match->old->calls.items];
        mapped.location = with_later_bits(map, mapped.location, location);
    }
    if (mapped.callee && function_map_entry(map, mapped.callee)->missing_reason == MISSING_GONE)
        mapped.callee = NULL;
    return mapped;
}
