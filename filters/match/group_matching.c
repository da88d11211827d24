#include "filters/match/group_matching.h"

#include "filters/match/alignment.h"
#include "filters/match/weights.h"

enum { LINES_ABOVE = 4096, MAX_REORDERINGS = 4 };
enum { POSITION_OPEN = -1, POSITION_UNKNOWN = -2 };

static int compare_groups(const void *a, const void *b)
{
    return COMPARE(((const struct anchor_group *)a)->position,
                   ((const struct anchor_group *)b)->position);
}

const struct anchor_group *group_at(const group_array *groups, int64_t position)
{
    struct anchor_group wanted = {.position = (uint32_t)position};

    if (!groups->count || position < 0)
        return NULL;
    return bsearch(&wanted, groups->items, groups->count, sizeof wanted, compare_groups);
}

static void claim(struct group_matching *matching, size_t old, size_t new, bool doubtful)
{
    matching->positions[old] =
        doubtful ? POSITION_UNKNOWN : (int64_t)matching->new.items[new].position;
    matching->support[old] =
        evidence_for(matching->facts, &matching->old.items[old], &matching->new.items[new]);
    matching->claimed[new] = true;
}

/* Anchor groups that are still unmatched, and where each is among all. */
struct unmatched_groups {
    group_array groups;
    ARRAY(size_t) origins;
};

static void leave_over(struct unmatched_groups *leftovers, const group_array *all, size_t position)
{
    array_push(&leftovers->groups, all->items[position]);
    array_push(&leftovers->origins, position);
}

static void leftovers_deinit(struct unmatched_groups *leftovers)
{
    array_deinit(&leftovers->groups);
    array_deinit(&leftovers->origins);
}

static struct group_list list_of(const group_array *groups)
{
    return (struct group_list){groups->items, groups->count};
}

/* Claims the runs of equally shifted links that are convincing on their own. */
static bool claim_strong_runs(struct group_matching *matching, const struct unmatched_groups *old,
                              const struct unmatched_groups *new, const struct alignment *alignment)
{
    const struct aligned_pair *links = alignment->links.items;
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
static bool match_reordered(struct group_matching *matching)
{
    struct unmatched_groups old = {0}, new = {0};

    for (size_t i = 0; i < matching->old.count; i++)
        if (matching->positions[i] == POSITION_OPEN)
            leave_over(&old, &matching->old, i);
    for (size_t i = 0; i < matching->new.count; i++)
        if (!matching->claimed[i])
            leave_over(&new, &matching->new, i);

    struct alignment alignment =
        align(matching->facts, list_of(&old.groups), list_of(&new.groups), matching->with_doubts);
    bool found = old.origins.items && new.origins.items &&
                 claim_strong_runs(matching, &old, &new, &alignment);

    array_deinit(&alignment.links);
    leftovers_deinit(&old);
    leftovers_deinit(&new);
    return found;
}

/* Negative if there is no such position. Lines above a function do not move with those inside. */
static int64_t shifted(const struct old_side_facts *facts, uint32_t position, int64_t distance)
{
    int64_t limit = facts->probes ? UINT32_MAX : OFFSET_RANGE - 1;

    if (!facts->probes && position >= OFFSET_RANGE - LINES_ABOVE)
        return position;
    return position + distance <= limit ? position + distance : POSITION_UNKNOWN;
}

/* Shifts the open anchor groups among these, unless what they land on speaks against it. A place
 * without code speaks only against a call: the compiler may see what this build optimized away. */
static void shift_open_groups(struct group_matching *matching, size_t first, size_t end,
                              int64_t distance)
{
    for (size_t i = first; i < end; i++) {
        const struct anchor_group *old = &matching->old.items[i];
        int64_t position = shifted(matching->facts, old->position, distance);
        const struct anchor_group *new = group_at(&matching->new, position);

        if (matching->positions[i] != POSITION_OPEN || position < 0)
            continue;
        if (!new && !old->calls)
            matching->positions[i] = position;
        else if (new && !matching->claimed[new - matching->new.items] &&
                 evidence_for(matching->facts, old, new) > CONTRADICTED)
            claim(matching, i, (size_t)(new - matching->new.items), false);
    }
}

/* What lies between two links that are shifted alike moves with them. */
static void fill_gaps(struct group_matching *matching, const struct alignment *alignment)
{
    int64_t distance = 0;
    size_t first = 0;

    ARRAY_EACH(link, &alignment->links) {
        if (link->distance == distance)
            shift_open_groups(matching, first, link->old, distance);
        distance = link->distance;
        first = link->old + 1;
    }
    shift_open_groups(matching, first, matching->old.count, distance);
}

struct group_matching match_groups(const struct old_side_facts *facts, group_array old,
                                   group_array new, bool with_doubts)
{
    struct alignment alignment = align(facts, list_of(&old), list_of(&new), with_doubts);
    struct group_matching matching = {facts,
                                      old,
                                      new,
                                      with_doubts,
                                      .positions = xcalloc(old.count, sizeof *matching.positions),
                                      .support = xcalloc(old.count, sizeof *matching.support),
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

void group_matching_deinit(struct group_matching *matching)
{
    array_deinit(&matching->old);
    array_deinit(&matching->new);
    free(matching->positions);
    free(matching->support);
    free(matching->claimed);
}
