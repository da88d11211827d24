/* The weights are rough. tests/bench/stale.py shows what a change to them does. */
#include "filters/match/evidence.h"

#include "common/base/count.h"

static void sketch_add(struct sketch *sketch, uint64_t hash)
{
    for (size_t i = 0; hash && i < SPOT_MAX_CALLEES && sketch->hashes[i] != hash; i++) {
        if (!sketch->hashes[i] || hash < sketch->hashes[i]) {
            uint64_t displaced = sketch->hashes[i];

            sketch->hashes[i] = hash;
            hash = displaced;
        }
    }
}

static unsigned sketches_share(const struct sketch *a, const struct sketch *b)
{
    unsigned shared = 0;

    for (size_t i = 0; i < SPOT_MAX_CALLEES && a->hashes[i]; i++)
        for (size_t j = 0; j < SPOT_MAX_CALLEES && b->hashes[j]; j++)
            shared += a->hashes[i] == b->hashes[j];
    return shared;
}

static void add_callee(struct roster *roster, struct spot *spot, enum side side,
                       const struct call *call)
{
    const struct name *now = side == SIDE_OLD ? roster_successor(roster, call->callee) : NULL;

    sketch_add(&spot->callees, (now ? now : call->callee)->guid);
    sketch_add(&spot->base_names, roster_likely_spelling(roster, call->callee)->base);
    spot->calls |= call->called;
    spot->inlines |= call->inlined;
    spot->has_stranger |= side == SIDE_OLD ? roster_is_orphan(roster, call->callee)
                                           : roster_is_newcomer(roster, call->callee);
}

struct spot spot_of(struct roster *roster, const struct outline *outline, enum side side,
                    const struct site *sites, size_t site_count)
{
    struct spot spot = {.block = sites[0].home.block, .sites = sites, .site_count = site_count};
    struct call_list calls =
        outline_calls_between(outline, sites[0].location, sites[site_count - 1].location);

    for (size_t i = 0; i < site_count; i++) {
        spot.discriminators |= (uint64_t)1 << sites[i].location.discriminator % 64;
        spot.opcodes |= sites[i].opcodes;
        spot.columns |= sites[i].columns;
        spot.traits |= sites[i].traits;
    }
    for (size_t i = 0; i < calls.count; i++)
        add_callee(roster, &spot, side, &calls.items[i]);
    return spot;
}

static bool has_callees(const struct spot *spot)
{
    return spot->calls || spot->inlines;
}

static float weigh_old_callees(const struct spot *old, const struct spot *new)
{
    unsigned shared = sketches_share(&old->callees, &new->callees);

    if (shared)
        return 5 + 1.5F * (float)(shared - 1);
    if (sketches_share(&old->base_names, &new->base_names))
        return 4;
    if (old->has_stranger && new->has_stranger)
        return 2;
    if (new->traits & TRAIT_INDIRECT_CALL)
        return 2;
    if (new->traits & TRAIT_EXTERNAL_CALL && old->has_stranger)
        return 0;
    if (has_callees(new))
        return -3;
    /* An inlinee can be optimized away, but a call cannot. */
    return old->calls ? -5 : -3;
}

static float weigh_new_callees(const struct witness *witness, const struct spot *old,
                               const struct spot *new)
{
    bool ran = old->sites[0].count > 0 && new->site_count == 1;

    if (new->calls && (witness->has_code || (witness->has_targets && ran)))
        return -4;
    if (new->inlines && (witness->complete || ran))
        return -3;
    return 0;
}

static float overlap(uint64_t a, uint64_t b)
{
    return (float)__builtin_popcountll(a & b) / (float)__builtin_popcountll(a | b);
}

static float weigh_discriminators(const struct witness *witness, uint64_t old, uint64_t new)
{
    if (old == 1 && new == 1)
        return 0;

    float telling = (float)MIN(__builtin_popcountll(old & new & ~(uint64_t)1), 4);

    if (!witness->complete)
        return old & ~new ? -2 : 0.7F * telling;
    if (old == new)
        return telling ? 1.5F + 0.5F * telling : 0;
    return 0.3F * telling - 3 * (1 - overlap(old, new));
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
        return 1;
    return 5 * overlap(old, new) - 2;
}

static float weigh_code(const struct spot *old, const struct spot *new)
{
    float score = weigh_columns(old->columns, new->columns);
    unsigned differing = old->traits ^ new->traits, shared = old->traits & new->traits;

    if (old->opcodes && new->opcodes)
        score += 2 * overlap(old->opcodes, new->opcodes) - 1;
    if (differing & TRAITS_UNNAMED_CALL)
        score -= 1.5F;
    else if (shared & TRAITS_UNNAMED_CALL)
        score += 2;
    if (differing & TRAITS_FLOW)
        score -= 0.5F;
    else if (shared & TRAITS_FLOW)
        score += 0.5F;
    return score;
}

float evidence_for(const struct witness *witness, const struct spot *old, const struct spot *new)
{
    /* Most lines survive an edit, so there being one at all counts for something. */
    float score = 2.5F;

    score += has_callees(old) ? weigh_old_callees(old, new) : weigh_new_callees(witness, old, new);
    score += weigh_discriminators(witness, old->discriminators, new->discriminators);
    if (witness->has_code)
        score += weigh_code(old, new);
    if (old->last && new->last)
        score += witness->probes ? 3 : witness->complete ? 2 : 1.5F;
    return score;
}

/* Allows for the noise of sampling, which matters in small counts. */
static bool exceeds(uint64_t a, uint64_t b, double factor)
{
    return (double)a > factor * (double)b + 4;
}

float evidence_of_counts(const struct spot *a, const struct spot *b)
{
    uint64_t first = a->sites[0].count, second = b->sites[0].count;

    if (!first && !second)
        return 0;
    return exceeds(first, second, 1.3) || exceeds(second, first, 1.3) ? -2 : 0.5F;
}

static uint64_t heat_of(const struct spot *spot)
{
    uint64_t heat = 0;

    for (size_t i = 0; i < MIN(spot->site_count, SPOT_MAX_CALLEES); i++)
        heat = MAX(heat, spot->sites[i].count);
    return heat;
}

bool spots_differ_in_heat(const struct spot *a, const struct spot *b)
{
    return exceeds(heat_of(a), heat_of(b), 3) || exceeds(heat_of(b), heat_of(a), 3);
}
