#include "filters/match/placement.h"

#include "filters/match/matching.h"

struct comparison {
    struct roster *roster;
    const struct outline *old, *new;
    struct witness witness;
};

static const struct outline *outline_on(const struct comparison *comparison, enum side side)
{
    return side == SIDE_OLD ? comparison->old : comparison->new;
}

/* All lines but those of line 0. */
static spot_array list_lines(const struct comparison *comparison, enum side side)
{
    const struct outline *outline = outline_on(comparison, side);
    const struct site *sites = outline->sites.items;
    spot_array lines = {0};

    for (size_t first = 0, end = 0; first < outline->sites.count; first = end) {
        while (end < outline->sites.count &&
               sites[end].location.offset == sites[first].location.offset)
            end++;

        struct spot line = spot_of(comparison->roster, outline, side, &sites[first], end - first);

        line.position = sites[first].location.offset;
        if (!(line.traits & TRAIT_LINE_ZERO))
            array_push(&lines, line);
    }
    return lines;
}

static spot_array list_sites(const struct comparison *comparison, enum side side,
                             const struct spot *line)
{
    spot_array sites = {0};

    for (size_t i = 0; i < line->site_count; i++) {
        struct spot site =
            spot_of(comparison->roster, outline_on(comparison, side), side, &line->sites[i], 1);

        site.position = line->sites[i].location.discriminator;
        site.discriminators = 1;
        array_push(&sites, site);
    }
    return sites;
}

/* A profile does not say which offset stands for line 0. It is minus the function's first line, so
 * it comes before the lines above the function; in a long file, it lies far past the end. */
static const struct spot *guess_line_zero(const spot_array *old, const spot_array *new)
{
    enum { NEARBY = 4, FAR = 1000 };

    ARRAY_EACH(line, old) {
        if (line->position < OFFSET_RANGE / 2)
            continue;
        for (int64_t distance = -NEARBY; distance <= NEARBY; distance++)
            if (spot_at(new, line->position + distance))
                return NULL;
        return line;
    }
    if (!old->count)
        return NULL;

    const struct spot *last = &array_last(old);
    uint32_t reach = MAX(old->count > 1 ? last[-1].position : 0,
                         new->count ? array_last(new).position % (OFFSET_RANGE / 2) : 0);

    return last->position > reach + FAR ? last : NULL;
}

static void mark_last_line(spot_array *lines, bool probes)
{
    for (size_t i = lines->count; i-- > 0;) {
        if (probes || lines->items[i].position < OFFSET_RANGE / 2) {
            lines->items[i].last = true;
            return;
        }
    }
}

static struct matching match_lines(const struct comparison *comparison, bool with_doubts)
{
    const struct witness *witness = &comparison->witness;
    spot_array old = list_lines(comparison, SIDE_OLD), new = list_lines(comparison, SIDE_NEW);
    const struct spot *zero =
        witness->probes || witness->has_code ? NULL : guess_line_zero(&old, &new);

    if (zero) {
        size_t position = (size_t)(zero - old.items);

        memmove(&old.items[position], zero + 1, (--old.count - position) * sizeof *zero);
    }
    mark_last_line(&old, witness->probes);
    mark_last_line(&new, witness->probes);
    return match_spots(witness, old, new, with_doubts);
}

static void set_destination(struct placement *placement, const struct outline *sampled,
                            const struct site *old, struct location location)
{
    const struct site *site = outline_site(sampled, old->location);

    if (site)
        placement->destinations[site - sampled->sites.items] = (struct destination){location, true};
}

static void place_line(struct placement *placement, const struct comparison *comparison,
                       const struct outline *sampled, const struct spot *old,
                       const struct spot *new, uint32_t offset)
{
    if (!new || (old->site_count == 1 && old->discriminators == new->discriminators)) {
        for (size_t i = 0; i < old->site_count; i++)
            set_destination(placement, sampled, &old->sites[i],
                            (struct location){offset, old->sites[i].location.discriminator});
        return;
    }

    struct matching sites = match_spots(&comparison->witness, list_sites(comparison, SIDE_OLD, old),
                                        list_sites(comparison, SIDE_NEW, new), true);

    for (size_t i = 0; i < old->site_count; i++)
        if (sites.positions[i] >= 0)
            set_destination(placement, sampled, &old->sites[i],
                            (struct location){offset, (uint32_t)sites.positions[i]});
    matching_deinit(&sites);
}

/* The sites that took no part in the alignment. */
static void place_line_zero(struct placement *placement, const struct outline *sampled,
                            const struct outline *new, const struct matching *lines)
{
    ARRAY_EACH(site, &sampled->sites) {
        struct location location = site->location;

        if (spot_at(&lines->old, location.offset))
            continue;

        const struct site *same = outline_site(new, location);

        if (!same || !(same->traits & TRAIT_LINE_ZERO))
            location.offset = -new->first_line % OFFSET_RANGE;
        set_destination(placement, sampled, site, location);
    }
}

static struct comparison comparison_of(struct roster *roster, const struct outline *old,
                                       const struct outline *new)
{
    return (struct comparison){roster, outline_fullest(old), new,
                               .witness = {.complete = roster->zero_filled || old->detail,
                                           .has_targets = roster->has_targets,
                                           .has_code = old->detail != NULL,
                                           .probes = roster->notation.probes}};
}

static struct fit fit_of(const struct matching *lines)
{
    struct fit fit = {lines->evidence, .coverage = 1};

    ARRAY_EACH(line, &lines->old)
        fit.best_evidence += evidence_for(lines->witness, line, line);
    if (lines->witness->complete && lines->new.count > lines->old.count)
        fit.coverage =
            2.0 * (double)lines->old.count / (double)(lines->old.count + lines->new.count);
    return fit;
}

struct fit fit_between(struct roster *roster, const struct outline *old, const struct outline *new)
{
    struct comparison comparison = comparison_of(roster, old, new);
    struct matching lines = match_lines(&comparison, false);
    struct fit fit = fit_of(&lines);

    matching_deinit(&lines);
    return fit;
}

void placement_init(struct placement *placement, struct roster *roster, const struct outline *old,
                    const struct outline *new)
{
    struct comparison comparison = comparison_of(roster, old, new);
    struct matching lines = match_lines(&comparison, true);

    *placement = (struct placement){xcalloc(old->sites.count, sizeof *placement->destinations),
                                    fit_of(&lines)};
    for (size_t i = 0; i < lines.old.count; i++) {
        int64_t position = lines.positions[i];

        if (position >= 0)
            place_line(placement, &comparison, old, &lines.old.items[i],
                       spot_at(&lines.new, position), (uint32_t)position);
    }
    place_line_zero(placement, old, new, &lines);
    matching_deinit(&lines);
}

void placement_init_unmoved(struct placement *placement, const struct outline *old)
{
    *placement = (struct placement){xcalloc(old->sites.count, sizeof *placement->destinations),
                                    .fit = {1, 1, 1}};
    for (size_t i = 0; i < old->sites.count; i++)
        placement->destinations[i] = (struct destination){old->sites.items[i].location, true};
}

void placement_deinit(struct placement *placement)
{
    free(placement->destinations);
}
