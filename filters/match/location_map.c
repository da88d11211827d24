#include "filters/match/location_map.h"

#include "filters/match/group_matching.h"
#include "filters/match/weights.h"

struct function_comparison {
    struct function_map *map;
    const struct anchors *old, *new;
    struct old_side_facts facts;
};

static const struct anchors *anchors_on(const struct function_comparison *comparison,
                                        enum build_side side)
{
    return side == SIDE_OLD ? comparison->old : comparison->new;
}

/* All lines but those of line 0. */
static group_array list_lines(const struct function_comparison *comparison, enum build_side side)
{
    const struct anchors *anchors = anchors_on(comparison, side);
    const struct anchor *items = anchors->items.items;
    group_array lines = {0};

    for (size_t first = 0, end = 0; first < anchors->items.count; first = end) {
        while (end < anchors->items.count &&
               items[end].location.offset == items[first].location.offset)
            end++;

        struct anchor_group line =
            group_of(comparison->map, anchors, side, &items[first], end - first);

        line.position = items[first].location.offset;
        if (!(line.traits & TRAIT_LINE_ZERO))
            array_push(&lines, line);
    }
    return lines;
}

static group_array list_anchors(const struct function_comparison *comparison, enum build_side side,
                                const struct anchor_group *line)
{
    group_array items = {0};

    for (size_t i = 0; i < line->anchor_count; i++) {
        struct anchor_group anchor =
            group_of(comparison->map, anchors_on(comparison, side), side, &line->items[i], 1);

        anchor.position = line->items[i].location.discriminator;
        anchor.discriminators = 1;
        array_push(&items, anchor);
    }
    return items;
}

/* A profile does not say which offset stands for line 0. It is minus the function's first line, so
 * it comes before the lines above the function; in a long file, it lies far past the end. */
static const struct anchor_group *guess_line_zero(const group_array *old, const group_array *new)
{
    enum { NEARBY = 4, FAR = 1000 };

    ARRAY_EACH(line, old) {
        if (line->position < OFFSET_RANGE / 2)
            continue;
        for (int64_t distance = -NEARBY; distance <= NEARBY; distance++)
            if (group_at(new, line->position + distance))
                return NULL;
        return line;
    }
    if (!old->count)
        return NULL;

    const struct anchor_group *last = &array_last(old);
    uint32_t reach = MAX(old->count > 1 ? last[-1].position : 0,
                         new->count ? array_last(new).position % (OFFSET_RANGE / 2) : 0);

    return last->position > reach + FAR ? last : NULL;
}

static void mark_last_line(group_array *lines, bool probes)
{
    for (size_t i = lines->count; i-- > 0;) {
        if (probes || lines->items[i].position < OFFSET_RANGE / 2) {
            lines->items[i].last = true;
            return;
        }
    }
}

static struct group_matching match_lines(const struct function_comparison *comparison,
                                         bool with_doubts)
{
    const struct old_side_facts *facts = &comparison->facts;
    group_array old = list_lines(comparison, SIDE_OLD), new = list_lines(comparison, SIDE_NEW);
    const struct anchor_group *zero =
        facts->probes || facts->has_code ? NULL : guess_line_zero(&old, &new);

    if (zero) {
        size_t position = (size_t)(zero - old.items);

        memmove(&old.items[position], zero + 1, (--old.count - position) * sizeof *zero);
    }
    mark_last_line(&old, facts->probes);
    mark_last_line(&new, facts->probes);
    return match_groups(facts, old, new, with_doubts);
}

static void set_location(struct location_map *locations, const struct anchors *sampled,
                         const struct anchor *old, struct location location)
{
    const struct anchor *anchor = anchors_at(sampled, old->location);

    if (anchor)
        locations->items[anchor - sampled->items.items] = (struct mapped_location){location, true};
    else
        array_push(&locations->unsampled, location);
}

static void place_line(struct location_map *locations, const struct function_comparison *comparison,
                       const struct anchors *sampled, const struct anchor_group *old,
                       const struct anchor_group *new, uint32_t offset)
{
    if (!new || (old->anchor_count == 1 && old->discriminators == new->discriminators)) {
        for (size_t i = 0; i < old->anchor_count; i++)
            set_location(locations, sampled, &old->items[i],
                         (struct location){offset, old->items[i].location.discriminator});
        return;
    }

    struct group_matching items =
        match_groups(&comparison->facts, list_anchors(comparison, SIDE_OLD, old),
                     list_anchors(comparison, SIDE_NEW, new), true);

    for (size_t i = 0; i < old->anchor_count; i++)
        if (items.positions[i] >= 0)
            set_location(locations, sampled, &old->items[i],
                         (struct location){offset, (uint32_t)items.positions[i]});
    group_matching_deinit(&items);
}

/* The anchors that took no part in the alignment. */
static void place_line_zero(struct location_map *locations, const struct anchors *sampled,
                            const struct anchors *new, const struct group_matching *lines)
{
    ARRAY_EACH(anchor, &sampled->items) {
        struct location location = anchor->location;

        if (group_at(&lines->old, location.offset))
            continue;

        const struct anchor *same = anchors_at(new, location);

        if (!same || !(same->traits & TRAIT_LINE_ZERO))
            location.offset = -new->first_line % OFFSET_RANGE;
        set_location(locations, sampled, anchor, location);
    }
}

static struct function_comparison comparison_of(struct function_map *map, const struct anchors *old,
                                                const struct anchors *new)
{
    return (struct function_comparison){map, anchors_fullest(old), new,
                                        .facts = {.complete = map->zero_filled || old->detail,
                                                  .has_targets = map->has_targets,
                                                  .has_code = old->detail != NULL,
                                                  .probes = map->location_kind.probes}};
}

static struct function_fit fit_of(const struct group_matching *lines)
{
    struct function_fit fit = {lines->evidence, .coverage = 1};

    ARRAY_EACH(line, &lines->old)
        fit.best_evidence += evidence_for(lines->facts, line, line);
    for (size_t i = 0; i < lines->new.count; i++)
        fit.lines += lines->claimed[i];
    if (lines->facts->complete && lines->new.count > lines->old.count)
        fit.coverage =
            2.0 * (double)lines->old.count / (double)(lines->old.count + lines->new.count);
    return fit;
}

struct function_fit fit_between(struct function_map *map, const struct anchors *old,
                                const struct anchors *new)
{
    struct function_comparison comparison = comparison_of(map, old, new);
    struct group_matching lines = match_lines(&comparison, false);
    struct function_fit fit = fit_of(&lines);

    group_matching_deinit(&lines);
    return fit;
}

bool is_poor_fit(struct function_fit fit)
{
    return fit_share(fit) < POOR_FIT && fit.best_evidence - fit.evidence > POOR_SHORTFALL;
}

void location_map_init(struct location_map *locations, struct function_map *map,
                       const struct anchors *old, const struct anchors *new)
{
    struct function_comparison comparison = comparison_of(map, old, new);
    struct group_matching lines = match_lines(&comparison, true);

    *locations = (struct location_map){xcalloc(old->items.count, sizeof *locations->items),
                                       .fit = fit_of(&lines)};
    for (size_t i = 0; i < lines.old.count; i++) {
        int64_t position = lines.positions[i];

        if (position >= 0 && (!is_poor_fit(locations->fit) || lines.support[i] >= OWN_EVIDENCE))
            place_line(locations, &comparison, old, &lines.old.items[i],
                       group_at(&lines.new, position), (uint32_t)position);
    }
    place_line_zero(locations, old, new, &lines);
    group_matching_deinit(&lines);
}

void location_map_init_unmoved(struct location_map *locations, const struct anchors *old)
{
    *locations = (struct location_map){xcalloc(old->items.count, sizeof *locations->items),
                                       .fit = {1, 1, .coverage = 1}};
    for (size_t i = 0; i < old->items.count; i++)
        locations->items[i] = (struct mapped_location){old->items.items[i].location, true};
}

void location_map_deinit(struct location_map *locations)
{
    free(locations->items);
    array_deinit(&locations->unsampled);
}
