#include "filters/match/matching.h"

#include "filters/match/align.h"

enum { LINES_ABOVE = 4096, MAX_REORDERINGS = 4 };
enum { POSITION_OPEN = -1, POSITION_UNKNOWN = -2 };

/* Evidence: what any two lines give, what moved code must give beyond that, and what rules a pair
 * out. */
static const double BY_CHANCE = 2, CONVINCING_RUN = 7, CONTRADICTED = -1.5;

static int compare_spots(const void *a, const void *b)
{
    return COMPARE(((const struct spot *)a)->position, ((const struct spot *)b)->position);
}

const struct spot *spot_at(const spot_array *spots, int64_t position)
{
    struct spot wanted = {.position = (uint32_t)position};

    if (!spots->count || position < 0)
        return NULL;
    return bsearch(&wanted, spots->items, spots->count, sizeof wanted, compare_spots);
}

static void claim(struct matching *matching, size_t old, size_t new, bool doubtful)
{
    matching->positions[old] =
        doubtful ? POSITION_UNKNOWN : (int64_t)matching->new.items[new].position;
    matching->claimed[new] = true;
}

/* Spots that are still unmatched, and where each is among all. */
struct leftovers {
    spot_array spots;
    ARRAY(size_t) origins;
};

static void leave_over(struct leftovers *leftovers, const spot_array *all, size_t position)
{
    array_push(&leftovers->spots, all->items[position]);
    array_push(&leftovers->origins, position);
}

static void leftovers_deinit(struct leftovers *leftovers)
{
    array_deinit(&leftovers->spots);
    array_deinit(&leftovers->origins);
}

static struct spot_list list_of(const spot_array *spots)
{
    return (struct spot_list){spots->items, spots->count};
}

/* Claims the runs of equally shifted links that are convincing on their own. */
static bool claim_strong_runs(struct matching *matching, const struct leftovers *old,
                              const struct leftovers *new, const struct alignment *alignment)
{
    const struct link *links = alignment->links.items;
    bool any = false;

    for (size_t first = 0, end = 0; first < alignment->links.count; first = end) {
        double evidence = 0;

        for (; end < alignment->links.count && links[end].distance == links[first].distance; end++)
            evidence += links[end].evidence;
        if (evidence - BY_CHANCE * (double)(end - first) < CONVINCING_RUN)
            continue;
        for (size_t i = first; i < end; i++)
            claim(matching, old->origins.items[links[i].old], new->origins.items[links[i].new],
                  links[i].doubtful);
        matching->evidence += evidence - cost_of_shift(1);
        any = true;
    }
    return any;
}

/* An alignment keeps the order, so code that changed places is among what it leaves over. */
static bool match_reordered(struct matching *matching)
{
    struct leftovers old = {0}, new = {0};

    for (size_t i = 0; i < matching->old.count; i++)
        if (matching->positions[i] == POSITION_OPEN)
            leave_over(&old, &matching->old, i);
    for (size_t i = 0; i < matching->new.count; i++)
        if (!matching->claimed[i])
            leave_over(&new, &matching->new, i);

    struct alignment alignment =
        align(matching->witness, list_of(&old.spots), list_of(&new.spots), matching->with_doubts);
    bool found = old.origins.items && new.origins.items &&
                 claim_strong_runs(matching, &old, &new, &alignment);

    array_deinit(&alignment.links);
    leftovers_deinit(&old);
    leftovers_deinit(&new);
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
            claim(matching, i, (size_t)(new - matching->new.items), false);
    }
}

/* What lies between two links that are shifted alike moves with them. */
static void fill_gaps(struct matching *matching, const struct alignment *alignment)
{
    int64_t distance = 0;
    size_t first = 0;

    ARRAY_EACH(link, &alignment->links) {
        if (link->distance == distance)
            shift_open_spots(matching, first, link->old, distance);
        distance = link->distance;
        first = link->old + 1;
    }
    shift_open_spots(matching, first, matching->old.count, distance);
}

struct matching match_spots(const struct witness *witness, spot_array old, spot_array new,
                            bool with_doubts)
{
    struct alignment alignment = align(witness, list_of(&old), list_of(&new), with_doubts);
    struct matching matching = {witness,
                                old,
                                new,
                                with_doubts,
                                .positions = xcalloc(old.count, sizeof *matching.positions),
                                .claimed = xcalloc(new.count, sizeof *matching.claimed),
                                .evidence = alignment.score};

    for (size_t i = 0; i < old.count; i++)
        matching.positions[i] = POSITION_OPEN;
    ARRAY_EACH(link, &alignment.links)
        claim(&matching, link->old, link->new, link->doubtful);
    for (int round = 0; round < MAX_REORDERINGS && match_reordered(&matching); round++)
        continue;
    fill_gaps(&matching, &alignment);
    array_deinit(&alignment.links);
    return matching;
}

void matching_deinit(struct matching *matching)
{
    array_deinit(&matching->old);
    array_deinit(&matching->new);
    free(matching->positions);
    free(matching->claimed);
}
