#include "filters/match/staleness.h"

#include "filters/match/frames.h"
#include "filters/match/shares.h"

struct counter {
    struct staleness *staleness;
    struct pairings *pairings;
    struct roster *roster;
};

/* What a function profile's ancestors mean for it. */
struct ancestry {
    const struct name *culprit; /* The outermost function whose change hides it, or NULL. */
    bool checked;               /* All of them have their name and checksum. */
    bool call_site_counted;     /* One of them is counted whole, as a mismatched call site. */
    bool promoted;
};

static void add(uint64_t *sum, uint64_t count)
{
    *sum = count_add(*sum, count);
}

static void add_amount(struct amount *sum, struct amount amount)
{
    add(&sum->items, amount.items);
    add(&sum->samples, amount.samples);
}

/* Valid until the next call. */
static struct function_staleness *function_named(struct counter *counter, const struct name *name)
{
    const struct name *own = roster_name(counter->roster, name);
    struct function_staleness *function =
        table_insert(&counter->staleness->functions, (const void *)&own);

    if (!function->pairing)
        function->pairing = pairing_for(counter->pairings, name, 0, NULL);
    return function;
}

struct call_state {
    bool mismatched, placed;
};

static struct call_state state_of_call(struct counter *counter, const struct pairing *pairing,
                                       struct location location, const struct name *callee)
{
    struct call_fate fate = pairing_call(counter->pairings, pairing, location, callee);

    return (struct call_state){fate.callee != roster_name(counter->roster, callee) ||
                                   !location_equal(fate.location, location),
                               fate.callee != NULL};
}

static void count_call_site(struct call_site_counts *counts, struct call_state state,
                            struct amount amount)
{
    add_amount(&counts->all, amount);
    if (state.mismatched)
        add_amount(&counts->mismatched, amount);
    if (state.mismatched && state.placed)
        add_amount(&counts->recovered, amount);
}

static void count_targets(struct counter *counter, const struct function_samples *samples,
                          const struct pairing *pairing)
{
    struct function_staleness *function = function_named(counter, samples->name);

    ARRAY_EACH(target, &samples->targets)
        count_call_site(&function->call_sites,
                        state_of_call(counter, pairing, target->location, target->name),
                        (struct amount){0, target->count});
}

static void count_lines(struct counter *counter, const struct function_samples *samples,
                        const struct pairing *pairing, struct ancestry ancestry)
{
    struct function_staleness *function = function_named(counter, samples->name);
    struct shares shares = shares_of(samples);
    uint64_t moved = 0, dropped = 0;

    ARRAY_EACH(line, &samples->lines) {
        struct destination to = pairing_site(counter->pairings, pairing, line->location);

        if (!to.known || !location_equal(to.location, line->location))
            add(&moved, line->count);
        if (!to.known)
            add(&dropped, line->count);
    }

    uint64_t lost = pairing_holds(pairing) ? share_of(shares, dropped) : shares.own;

    add(&function->samples, shares.own);
    add(&function->lost, lost);
    if (ancestry.promoted)
        add(&function->promoted, shares.own - lost);
    if (ancestry.culprit)
        add(&function_named(counter, ancestry.culprit)->stale, shares.own);
    else
        add(&function->stale, share_of(shares, moved));
}

/* Returns the ancestry that the function profile's contents have. */
static struct ancestry count_identity(struct counter *counter,
                                      const struct function_samples *samples,
                                      const struct pairing *pairing, struct ancestry ancestry)
{
    struct staleness *staleness = counter->staleness;
    struct function_staleness *function = function_named(counter, samples->name);
    bool same_name = pairing->name == function->key;
    bool mismatch = same_name && pairing->checksum != samples->checksum;

    if (same_name && !samples->parent) {
        function->top_level = true;
        add(&staleness->checked.samples, samples->total);
    }
    function->checksum_mismatch |= mismatch;
    if (mismatch && ancestry.checked) {
        add(&staleness->checksum_mismatch.samples, samples->total);
        add(&staleness->checksum_repaired.samples, pairing_holds(pairing) ? samples->total : 0);
    }
    ancestry.checked &= same_name && !mismatch;
    if (!ancestry.culprit && (!same_name || mismatch || !pairing_holds(pairing)))
        ancestry.culprit = samples->name;
    return ancestry;
}

static void count_samples(struct counter *counter, const struct function_samples *samples,
                          const struct pairing *pairing, struct ancestry ancestry);

static void count_inlinee(struct counter *counter, const struct function_samples *inlinee,
                          const struct pairing *caller, struct ancestry ancestry)
{
    const struct name *parent = inlinee->parent->name;
    struct call_fate fate = pairing_call(counter->pairings, caller, inlinee->site, inlinee->name);
    struct call_state state = state_of_call(counter, caller, inlinee->site, inlinee->name);
    const struct pairing *pairing =
        pairing_for(counter->pairings, inlinee->name, inlinee->checksum, fate.callee);

    if (state.mismatched && !ancestry.call_site_counted)
        count_call_site(&function_named(counter, parent)->call_sites, state,
                        (struct amount){0, inlinee->total});
    ancestry.call_site_counted |= state.mismatched;
    ancestry.promoted |= !fate.callee;
    if (!ancestry.culprit && (fate.callee ? !location_equal(fate.location, inlinee->site)
                                          : pairing->verdict != VERDICT_GONE))
        ancestry.culprit = parent;
    if (pairing->verdict != VERDICT_FOREIGN) {
        count_samples(counter, inlinee, pairing, ancestry);
        return;
    }
    /* Its code left no trace in this build, so it shares its parent's fate. */
    add(&function_named(counter, parent)->samples, inlinee->total);
    add(&function_named(counter, parent)->lost, fate.callee ? 0 : inlinee->total);
    if (ancestry.culprit)
        add(&function_named(counter, ancestry.culprit)->stale, inlinee->total);
}

static void count_samples(struct counter *counter, const struct function_samples *samples,
                          const struct pairing *pairing, struct ancestry ancestry)
{
    ancestry = count_identity(counter, samples, pairing, ancestry);
    count_lines(counter, samples, pairing, ancestry);
    if (!ancestry.call_site_counted)
        count_targets(counter, samples, pairing);
    ARRAY_EACH(inlinee, &samples->inlinees)
        count_inlinee(counter, *inlinee, pairing, ancestry);
}

/* Each location counts once, however many instances and callees it has. */
static void count_distinct_call_sites(struct counter *counter, struct function_staleness *function)
{
    const struct outline *old = function->pairing->old;

    for (size_t first = 0, end = 0; first < old->calls.count; first = end) {
        struct location location = old->calls.items[first].location;
        struct call_state site = {0};

        for (; end < old->calls.count && location_equal(old->calls.items[end].location, location);
             end++) {
            struct call_state call = state_of_call(
                counter, function->pairing, location,
                roster_name_for_profile(counter->roster, old->calls.items[end].callee));

            site.mismatched |= call.mismatched;
            site.placed |= call.placed;
        }
        count_call_site(&function->call_sites, site, (struct amount){1, 0});
    }
}

static void add_to_program(struct counter *counter, struct function_staleness *function)
{
    struct staleness *staleness = counter->staleness;
    enum verdict verdict = function->pairing->verdict;
    struct amount own = {1, function->samples};

    count_distinct_call_sites(counter, function);
    add_amount(&staleness->call_sites.all, function->call_sites.all);
    add_amount(&staleness->call_sites.mismatched, function->call_sites.mismatched);
    add_amount(&staleness->call_sites.recovered, function->call_sites.recovered);
    add_amount(&staleness->all, own);
    add_amount(&staleness->stale, (struct amount){!function_is_fresh(function), function->stale});
    add_amount(&staleness->lost, (struct amount){function->lost > 0, function->lost});
    add_amount(&staleness->promoted, (struct amount){function->promoted > 0, function->promoted});
    staleness->recovered.items += !function_is_fresh(function) && pairing_holds(function->pairing);
    staleness->checked.items += function->top_level;
    if (function->top_level && function->checksum_mismatch) {
        staleness->checksum_mismatch.items++;
        staleness->checksum_repaired.items += verdict != VERDICT_BEYOND_REPAIR;
    }
    if (function_is_renamed(function))
        add_amount(&staleness->renamed, own);
    if (verdict == VERDICT_REPAIRED)
        add_amount(&staleness->repaired, own);
    else if (verdict == VERDICT_BEYOND_REPAIR)
        add_amount(&staleness->beyond_repair, own);
    else if (verdict == VERDICT_GONE)
        add_amount(&staleness->gone, own);
}

static int compare_functions(const void *left, const void *right)
{
    const struct function_staleness *a = left, *b = right;

    if (a->stale != b->stale)
        return COMPARE(b->stale, a->stale);
    return a->lost != b->lost ? COMPARE(b->lost, a->lost) : name_compare(a->key, b->key);
}

static void count_functions(struct counter *counter)
{
    struct table foreign = TABLE_OF(struct function_staleness);
    struct frame_mapper frames;

    frame_mapper_init(&frames, counter->pairings);
    ARRAY_EACH(each, &counter->roster->profile->functions) {
        const struct function_samples *samples = *each;
        struct arrival arrival = frame_mapper_arrival(&frames, samples);
        const struct pairing *pairing =
            pairing_for(counter->pairings, samples->name, samples->checksum, arrival.successor);
        struct ancestry ancestry = {arrival.stale_at, .checked = true,
                                    .promoted = samples->callers && !arrival.callers};

        if (pairing->verdict != VERDICT_FOREIGN) {
            count_samples(counter, samples, pairing, ancestry);
        } else {
            table_insert(&foreign, (const void *)&samples->name);
            add(&counter->staleness->foreign.samples, samples->total);
        }
    }
    counter->staleness->foreign.items = foreign.count;
    frame_mapper_deinit(&frames);
    table_deinit(&foreign);
}

void staleness_init(struct staleness *staleness, struct pairings *pairings)
{
    struct counter counter = {staleness, pairings, pairings->roster};

    *staleness = (struct staleness){.functions = TABLE_OF(struct function_staleness)};
    count_functions(&counter);
    TABLE_EACH(struct function_staleness, function, &staleness->functions)
        add_to_program(&counter, function);
    staleness->recovered.samples =
        count_subtract(staleness->stale.samples, staleness->lost.samples);
    table_sort(&staleness->functions, compare_functions);
}

void staleness_deinit(struct staleness *staleness)
{
    table_deinit(&staleness->functions);
}
