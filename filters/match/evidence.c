#include "filters/match/evidence.h"

#include "common/base/count.h"
#include "filters/match/weights.h"

static void min_hashes_add(struct min_hashes *set, uint64_t hash)
{
    for (size_t i = 0; hash && i < GROUP_MAX_CALLEES && set->hashes[i] != hash; i++) {
        if (!set->hashes[i] || hash < set->hashes[i]) {
            uint64_t displaced = set->hashes[i];

            set->hashes[i] = hash;
            hash = displaced;
        }
    }
}

static unsigned min_hashes_shared(const struct min_hashes *a, const struct min_hashes *b)
{
    unsigned shared = 0;

    for (size_t i = 0; i < GROUP_MAX_CALLEES && a->hashes[i]; i++)
        for (size_t j = 0; j < GROUP_MAX_CALLEES && b->hashes[j]; j++)
            shared += a->hashes[i] == b->hashes[j];
    return shared;
}

static void add_callee(struct function_map *map, struct anchor_group *group, enum build_side side,
                       const struct call_site *call)
{
    const struct name *now = side == SIDE_OLD ? function_map_new_name(map, call->callee) : NULL;

    min_hashes_add(&group->callees, (now ? now : call->callee)->guid);
    min_hashes_add(&group->base_names, function_map_likely_parts(map, call->callee)->base);
    group->calls |= call->called;
    group->inlines |= call->inlined;
    group->has_unmatched_callee |= side == SIDE_OLD ? function_map_is_missing(map, call->callee)
                                                    : function_map_is_added(map, call->callee);
}

struct anchor_group group_of(struct function_map *map, const struct anchors *anchors,
                             enum build_side side, const struct anchor *items, size_t anchor_count)
{
    struct anchor_group group = {
        .block = items[0].home.block, .items = items, .anchor_count = anchor_count};
    struct call_list calls =
        anchors_calls_between(anchors, items[0].location, items[anchor_count - 1].location);

    for (size_t i = 0; i < anchor_count; i++) {
        group.discriminators |= (uint64_t)1 << items[i].location.discriminator % 64;
        group.opcodes |= items[i].opcodes;
        group.columns |= items[i].columns;
        group.traits |= items[i].traits;
    }
    for (size_t i = 0; i < calls.count; i++)
        add_callee(map, &group, side, &calls.items[i]);
    return group;
}

static bool has_callees(const struct anchor_group *group)
{
    return group->calls || group->inlines;
}

static float weigh_old_callees(const struct anchor_group *old, const struct anchor_group *new)
{
    unsigned shared = min_hashes_shared(&old->callees, &new->callees);

    if (shared)
        return SAME_CALLEE + FURTHER_CALLEE * (float)(shared - 1);
    if (min_hashes_shared(&old->base_names, &new->base_names))
        return SAME_CALLEE_BASE_NAME;
    if (old->has_unmatched_callee && new->has_unmatched_callee)
        return CALLEE_MAY_BE_RENAMED;
    if (new->traits & TRAIT_INDIRECT_CALL)
        return CALL_MAY_BE_INDIRECT;
    if (new->traits & TRAIT_EXTERNAL_CALL && old->has_unmatched_callee)
        return 0;
    if (has_callees(new))
        return OTHER_CALLEE;
    return old->calls ? CALL_REMOVED : INLINEE_REMOVED;
}

static float weigh_new_callees(const struct old_side_facts *facts, const struct anchor_group *old,
                               const struct anchor_group *new)
{
    bool ran = old->items[0].count > 0 && new->anchor_count == 1;

    if (new->calls && (facts->has_code || (facts->has_targets && ran)))
        return CALL_ADDED;
    if (new->inlines && (facts->complete || ran))
        return INLINEE_ADDED;
    return 0;
}

static float overlap(uint64_t a, uint64_t b)
{
    return (float)__builtin_popcountll(a & b) / (float)__builtin_popcountll(a | b);
}

static float weigh_discriminators(const struct old_side_facts *facts, uint64_t old, uint64_t new)
{
    if (old == 1 && new == 1)
        return 0;

    float telling = (float)MIN(__builtin_popcountll(old & new & ~(uint64_t)1), 4);

    if (!facts->complete)
        return old & ~new ? DISCRIMINATOR_REMOVED : SAMPLED_DISCRIMINATOR * telling;
    if (old == new)
        return telling ? SAME_DISCRIMINATORS + EACH_SAME_DISCRIMINATOR * telling : 0;
    return SHARED_DISCRIMINATOR * telling + OTHER_DISCRIMINATORS * (1 - overlap(old, new));
}

static uint64_t without_indentation(uint64_t columns)
{
    return columns >> __builtin_ctzll(columns);
}

static float weigh_columns(uint64_t old, uint64_t new)
{
    if (!old || !new)
        return 0;
    if (old != new && old & (old - 1) && without_indentation(old) == without_indentation(new))
        return REINDENTED;
    return OTHER_COLUMNS + (SAME_COLUMNS - OTHER_COLUMNS) * overlap(old, new);
}

static float weigh_code(const struct anchor_group *old, const struct anchor_group *new)
{
    float score = weigh_columns(old->columns, new->columns);
    unsigned differing = old->traits ^ new->traits, shared = old->traits & new->traits;

    if (old->opcodes && new->opcodes)
        score +=
            OTHER_OPCODES + (SAME_OPCODES - OTHER_OPCODES) * overlap(old->opcodes, new->opcodes);
    if (differing & TRAITS_UNNAMED_CALL)
        score += OTHER_UNNAMED_CALL;
    else if (shared & TRAITS_UNNAMED_CALL)
        score += SAME_UNNAMED_CALL;
    if (differing & TRAITS_FLOW)
        score += OTHER_FLOW;
    else if (shared & TRAITS_FLOW)
        score += SAME_FLOW;
    return score;
}

float evidence_for(const struct old_side_facts *facts, const struct anchor_group *old,
                   const struct anchor_group *new)
{
    float score = ANY_LINE;

    score += has_callees(old) ? weigh_old_callees(old, new) : weigh_new_callees(facts, old, new);
    score += weigh_discriminators(facts, old->discriminators, new->discriminators);
    if (new->traits & TRAIT_STOPS && new->anchor_count == 1 && !(old->traits & TRAIT_STOPS) &&
        (double)old->items[0].count > COUNT_NOISE && old != new)
        score += HOT_LINE_STOPS;
    if (facts->has_code)
        score += weigh_code(old, new);
    if (old->last && new->last)
        score += facts->probes ? LAST_PROBE : facts->complete ? LAST_LINE : LAST_SAMPLED_LINE;
    return score;
}

static bool differ(uint64_t a, uint64_t b, double factor)
{
    return (double)MAX(a, b) > factor * (double)MIN(a, b) + COUNT_NOISE;
}

float evidence_of_counts(const struct anchor_group *a, const struct anchor_group *b)
{
    uint64_t first = a->items[0].count, second = b->items[0].count;

    if (!first && !second)
        return 0;
    return differ(first, second, SAME_COUNT_FACTOR) ? OTHER_COUNT : SAME_COUNT;
}

static uint64_t heat_of(const struct anchor_group *group)
{
    uint64_t heat = 0;

    for (size_t i = 0; i < MIN(group->anchor_count, GROUP_MAX_CALLEES); i++)
        heat = MAX(heat, group->items[i].count);
    return heat;
}

bool groups_differ_in_heat(const struct anchor_group *a, const struct anchor_group *b)
{
    return differ(heat_of(a), heat_of(b), SAME_HEAT_FACTOR);
}
