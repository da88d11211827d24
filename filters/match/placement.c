#include "filters/match/placement.h"

#include "filters/match/align.h"

enum {
    OFFSET_RANGE = 0x10000, /* Offsets wrap around, so the upper half lies before the function. */
    LINES_ABOVE = 4096,
    MAX_REORDERINGS = 4,
};

/* Evidence: what any two lines give, what moved code must give beyond that, and what rules a pair
 * out. */
static const double BY_CHANCE = 2, CONVINCING_RUN = 7, CONTRADICTED = -1.5;

/* What is known of a spot's new position, besides a position. */
enum { POSITION_OPEN = -1, POSITION_UNKNOWN = -2 };

typedef ARRAY(struct spot) spot_array;

struct comparison {
    struct roster *roster;
    const struct outline *old, *new;
    struct witness witness;
};

/* Two lists of spots, and how far they have been matched. */
struct matching {
    const struct witness *witness;
    spot_array old, new;
    int64_t *positions; /* For each old spot. */
    bool *claimed;      /* For each new spot. */
    double evidence;
};

static int compare_spots(const void *a, const void *b)
{
    return COMPARE(((const struct spot *)a)->position, ((const struct spot *)b)->position);
}

static const struct spot *spot_at(const spot_array *spots, int64_t position)
{
    struct spot wanted = {.position = (uint32_t)position};

    if (!spots->count || position < 0)
        return NULL;
    return bsearch(&wanted, spots->items, spots->count, sizeof wanted, compare_spots);
}

static void claim(struct matching *matching, size_t old, const struct spot *new, bool doubtful)
{
    matching->positions[old] = doubtful ? POSITION_UNKNOWN : (int64_t)new->position;
    matching->claimed[new - matching->new.items] = true;
}

static int64_t distance_of(const spot_array *old, const spot_array *new, const struct link *link)
{
    return (int64_t)new->items[link->new].position - old->items[link->old].position;
}

/* Claims the runs of equally shifted links that are convincing on their own. */
static bool claim_strong_runs(struct matching *matching, const spot_array *old,
                              const spot_array *new, const struct alignment *alignment)
{
    const struct link *links = alignment->links.items;
    bool any = false;

    for (size_t first = 0, end = 0; first < alignment->links.count; first = end) {
        double evidence = 0;

        for (; end < alignment->links.count &&
               distance_of(old, new, &links[end]) == distance_of(old, new, &links[first]);
             end++)
            evidence += links[end].evidence;
        if (evidence - BY_CHANCE * (double)(end - first) < CONVINCING_RUN)
            continue;
        for (size_t i = first; i < end; i++) {
            const struct spot *from = spot_at(&matching->old, old->items[links[i].old].position);

            claim(matching, (size_t)(from - matching->old.items),
                  spot_at(&matching->new, new->items[links[i].new].position), links[i].doubtful);
        }
        matching->evidence += evidence - cost_of_shift(1);
        any = true;
    }
    return any;
}

/* An alignment keeps the order, so code that changed places is among what it leaves over. */
static bool match_reordered(struct matching *matching)
{
    spot_array old = {0}, new = {0};

    for (size_t i = 0; i < matching->old.count; i++)
        if (matching->positions[i] == POSITION_OPEN)
            array_push(&old, matching->old.items[i]);
    for (size_t i = 0; i < matching->new.count; i++)
        if (!matching->claimed[i])
            array_push(&new, matching->new.items[i]);

    struct alignment alignment = align(matching->witness, (struct spot_list){old.items, old.count},
                                       (struct spot_list){new.items, new.count});
    bool found = claim_strong_runs(matching, &old, &new, &alignment);

    array_deinit(&alignment.links);
    array_deinit(&old);
    array_deinit(&new);
    return found;
}

/* Negative if there is no such position. Lines above a function do not move with those inside. */
static int64_t shifted(const struct witness *witness, uint32_t position, int64_t distance)
{
    int64_t limit = witness->probes ? UINT32_MAX : OFFSET_RANGE - 1;

    if (!witness->probes && position >= OFFSET_RANGE - LINES_ABOVE)
        return position;
    return position + distance <= limit ? position + distance : POSITION_UNKNOWN;
}

/* Shifts the open spots among these, unless what they land on speaks against it. A place without
 * code speaks only against a call: the compiler may see what this build optimized away. */
static void shift_open_spots(struct matching *matching, size_t first, size_t end, int64_t distance)
{
    for (size_t i = first; i < end; i++) {
        const struct spot *old = &matching->old.items[i];
        int64_t position = shifted(matching->witness, old->position, distance);
        const struct spot *new = spot_at(&matching->new, position);

        if (matching->positions[i] != POSITION_OPEN || position < 0)
            continue;
        if (!new && !old->calls)
            matching->positions[i] = position;
        else if (new && !matching->claimed[new - matching->new.items] &&
                 evidence_for(matching->witness, old, new) > CONTRADICTED)
            claim(matching, i, new, false);
    }
}

/* What lies between two links that are shifted alike moves with them. */
static void fill_gaps(struct matching *matching, const struct alignment *alignment)
{
    int64_t distance = 0;
    size_t first = 0;

    ARRAY_EACH(link, &alignment->links) {
        int64_t next_distance = distance_of(&matching->old, &matching->new, link);

        if (next_distance == distance)
            shift_open_spots(matching, first, link->old, distance);
        distance = next_distance;
        first = link->old + 1;
    }
    shift_open_spots(matching, first, matching->old.count, distance);
}

/* Takes over the arrays. */
static struct matching match_spots(const struct witness *witness, spot_array old, spot_array new)
{
    struct alignment alignment = align(witness, (struct spot_list){old.items, old.count},
                                       (struct spot_list){new.items, new.count});
    struct matching matching = {witness,
                                old,
                                new,
                                xcalloc(old.count, sizeof *matching.positions),
                                xcalloc(new.count, sizeof *matching.claimed),
                                alignment.score};

    for (size_t i = 0; i < old.count; i++)
        matching.positions[i] = POSITION_OPEN;
    ARRAY_EACH(link, &alignment.links)
        claim(&matching, link->old, &new.items[link->new], link->doubtful);
    for (int round = 0; round < MAX_REORDERINGS && match_reordered(&matching); round++)
        continue;
    fill_gaps(&matching, &alignment);
    array_deinit(&alignment.links);
    return matching;
}

static void matching_deinit(struct matching *matching)
{
    array_deinit(&matching->old);
    array_deinit(&matching->new);
    free(matching->positions);
    free(matching->claimed);
}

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

static struct matching match_lines(const struct comparison *comparison)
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
    return match_spots(witness, old, new);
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
                                        list_sites(comparison, SIDE_NEW, new));

    for (size_t i = 0; i < old->site_count; i++)
        if (sites.positions[i] >= 0)
            set_destination(placement, sampled, &old->sites[i],
                            (struct location){offset, (uint32_t)sites.positions[i]});
    matching_deinit(&sites);
}

static void place_line_zero(struct placement *placement, const struct outline *sampled,
                            const struct outline *new, const struct matching *lines)
{
    uint32_t offset = -new->first_line % OFFSET_RANGE;

    ARRAY_EACH(site, &sampled->sites) {
        const struct site *same = outline_site(new, site->location);

        if (same && same->traits & TRAIT_LINE_ZERO && !spot_at(&lines->old, site->location.offset))
            set_destination(placement, sampled, site, site->location);
        else if (!spot_at(&lines->old, site->location.offset))
            set_destination(placement, sampled, site,
                            (struct location){offset, site->location.discriminator});
    }
}

void placement_init(struct placement *placement, struct roster *roster, const struct outline *old,
                    const struct outline *new)
{
    struct comparison comparison = {roster, outline_fullest(old), new,
                                    .witness = {.complete = roster->zero_filled || old->detail,
                                                .has_targets = roster->has_targets,
                                                .has_code = old->detail != NULL,
                                                .probes = roster->notation.probes}};
    struct matching lines = match_lines(&comparison);

    *placement = (struct placement){xcalloc(old->sites.count, sizeof *placement->destinations),
                                    .evidence = lines.evidence, .coverage = 1};
    if (comparison.witness.complete && lines.new.count > lines.old.count)
        placement->coverage =
            2.0 * (double)lines.old.count / (double)(lines.old.count + lines.new.count);
    for (size_t i = 0; i < lines.old.count; i++) {
        int64_t position = lines.positions[i];

        placement->best_evidence += evidence_at_best(&comparison.witness, &lines.old.items[i]);
        if (position >= 0)
            place_line(placement, &comparison, old, &lines.old.items[i],
                       spot_at(&lines.new, position), (uint32_t)position);
    }
    place_line_zero(placement, old, new, &lines);
    matching_deinit(&lines);
}

void placement_init_unmoved(struct placement *placement, const struct outline *old)
{
    *placement =
        (struct placement){xcalloc(old->sites.count, sizeof *placement->destinations), 1, 1, 1};
    for (size_t i = 0; i < old->sites.count; i++)
        placement->destinations[i] = (struct destination){old->sites.items[i].location, true};
}

void placement_deinit(struct placement *placement)
{
    free(placement->destinations);
}
