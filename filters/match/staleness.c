#include "filters/match/staleness.h"

#include "filters/match/context_map.h"

struct staleness_counter {
    struct staleness *staleness;
    struct matcher *matcher;
    struct function_map *map;
};

/* What a function profile's ancestors mean for it. */
struct caller_state {
    const struct name *stale_caller; /* The outermost function whose change hides it, or NULL. */
    bool checked;                    /* All of them have their name and checksum. */
    bool call_site_counted;          /* One of them is counted whole, as a mismatched call site. */
    bool promoted;
};

static void add(uint64_t *sum, uint64_t count)
{
    *sum = count_add(*sum, count);
}

static void add_amount(struct staleness_amount *sum, struct staleness_amount amount)
{
    add(&sum->items, amount.items);
    add(&sum->samples, amount.samples);
}

/* Valid until the next call. */
static struct function_staleness *function_named(struct staleness_counter *counter,
                                                 const struct name *name)
{
    const struct name *own = function_map_name(counter->map, name);
    struct function_staleness *function =
        table_insert(&counter->staleness->functions, (const void *)&own);

    if (!function->match)
        function->match = matcher_find(counter->matcher, name, 0, NULL);
    return function;
}

struct call_state {
    bool mismatched, placed;
};

static struct call_state state_of_call(struct staleness_counter *counter,
                                       const struct function_match *match, struct location location,
                                       const struct name *callee)
{
    struct mapped_call mapped = match_call(counter->matcher, match, location, callee);

    return (struct call_state){mapped.callee != function_map_name(counter->map, callee) ||
                                   !location_equal(mapped.location, location),
                               mapped.callee != NULL};
}

static void count_call_site(struct call_site_counts *counts, struct call_state state,
                            struct staleness_amount amount)
{
    add_amount(&counts->all, amount);
    if (state.mismatched)
        add_amount(&counts->mismatched, amount);
    if (state.mismatched && state.placed)
        add_amount(&counts->recovered, amount);
}

static void count_targets(struct staleness_counter *counter, const struct function_samples *samples,
                          const struct function_match *match)
{
    struct function_staleness *function = function_named(counter, samples->name);

    ARRAY_EACH(target, &samples->targets)
        count_call_site(&function->call_sites,
                        state_of_call(counter, match, target->location, target->name),
                        (struct staleness_amount){0, target->count});
}

static void count_lines(struct staleness_counter *counter, const struct function_samples *samples,
                        const struct function_match *match, struct caller_state ancestry)
{
    struct function_staleness *function = function_named(counter, samples->name);
    struct own_total own = own_total_of(samples);
    uint64_t moved = 0, dropped = 0;

    ARRAY_EACH(line, &samples->lines) {
        struct mapped_location to = match_location(counter->matcher, match, line->location);

        if (!to.known || !location_equal(to.location, line->location))
            add(&moved, line->count);
        if (!to.known)
            add(&dropped, line->count);
    }

    uint64_t lost = match_holds(match) ? share_of(own, dropped) : own.own;

    add(&function->samples, own.own);
    add(&function->lost, lost);
    if (ancestry.promoted)
        add(&function->promoted, own.own - lost);
    if (ancestry.stale_caller)
        add(&function_named(counter, ancestry.stale_caller)->stale, own.own);
    else
        add(&function->stale, share_of(own, moved));
}

/* Returns the ancestry that the function profile's contents have. */
static struct caller_state count_identity(struct staleness_counter *counter,
                                          const struct function_samples *samples,
                                          const struct function_match *match,
                                          struct caller_state ancestry)
{
    struct staleness *staleness = counter->staleness;
    struct function_staleness *function = function_named(counter, samples->name);
    bool same_name = match->name == function->key;
    bool mismatch = same_name && match->checksum != samples->checksum;

    if (same_name && !samples->parent) {
        function->top_level = true;
        add(&staleness->checked.samples, samples->total);
    }
    function->checksum_mismatch |= mismatch;
    if (mismatch && ancestry.checked) {
        add(&staleness->checksum_mismatch.samples, samples->total);
        add(&staleness->checksum_repaired.samples, match_holds(match) ? samples->total : 0);
    }
    ancestry.checked &= same_name && !mismatch;
    if (!ancestry.stale_caller && (!same_name || mismatch || !match_holds(match)))
        ancestry.stale_caller = samples->name;
    return ancestry;
}

static void count_samples(struct staleness_counter *counter, const struct function_samples *samples,
                          const struct function_match *match, struct caller_state ancestry);

static void count_inlinee(struct staleness_counter *counter, const struct function_samples *inlinee,
                          const struct function_match *caller, struct caller_state ancestry)
{
    const struct name *parent = inlinee->parent->name;
    struct mapped_call mapped = match_call(counter->matcher, caller, inlinee->site, inlinee->name);
    struct call_state state = state_of_call(counter, caller, inlinee->site, inlinee->name);
    const struct function_match *match =
        matcher_find(counter->matcher, inlinee->name, inlinee->checksum, mapped.callee);

    if (state.mismatched && !ancestry.call_site_counted)
        count_call_site(&function_named(counter, parent)->call_sites, state,
                        (struct staleness_amount){0, inlinee->total});
    ancestry.call_site_counted |= state.mismatched;
    ancestry.promoted |= !mapped.callee;
    if (!ancestry.stale_caller && (mapped.callee ? !location_equal(mapped.location, inlinee->site)
                                                 : match->state != MATCH_GONE))
        ancestry.stale_caller = parent;
    if (match->state != MATCH_FOREIGN) {
        count_samples(counter, inlinee, match, ancestry);
        return;
    }
    /* Its code left no trace in this build, so it shares its parent's result. */
    add(&function_named(counter, parent)->samples, inlinee->total);
    add(&function_named(counter, parent)->lost, mapped.callee ? 0 : inlinee->total);
    if (ancestry.stale_caller)
        add(&function_named(counter, ancestry.stale_caller)->stale, inlinee->total);
}

static void count_samples(struct staleness_counter *counter, const struct function_samples *samples,
                          const struct function_match *match, struct caller_state ancestry)
{
    ancestry = count_identity(counter, samples, match, ancestry);
    count_lines(counter, samples, match, ancestry);
    if (!ancestry.call_site_counted)
        count_targets(counter, samples, match);
    ARRAY_EACH(inlinee, &samples->inlinees)
        count_inlinee(counter, *inlinee, match, ancestry);
}

/* Each location counts once, however many instances and callees it has. */
static void count_distinct_call_sites(struct staleness_counter *counter,
                                      struct function_staleness *function)
{
    const struct anchors *old = function->match->old;

    for (size_t first = 0, end = 0; first < old->calls.count; first = end) {
        struct location location = old->calls.items[first].location;
        struct call_state anchor = {0};

        for (; end < old->calls.count && location_equal(old->calls.items[end].location, location);
             end++) {
            struct call_state call = state_of_call(
                counter, function->match, location,
                function_map_name_for_profile(counter->map, old->calls.items[end].callee));

            anchor.mismatched |= call.mismatched;
            anchor.placed |= call.placed;
        }
        count_call_site(&function->call_sites, anchor, (struct staleness_amount){1, 0});
    }
}

static void add_to_program(struct staleness_counter *counter, struct function_staleness *function)
{
    struct staleness *staleness = counter->staleness;
    enum match_state state = function->match->state;
    struct staleness_amount own = {1, function->samples};

    count_distinct_call_sites(counter, function);
    add_amount(&staleness->call_sites.all, function->call_sites.all);
    add_amount(&staleness->call_sites.mismatched, function->call_sites.mismatched);
    add_amount(&staleness->call_sites.recovered, function->call_sites.recovered);
    add_amount(&staleness->all, own);
    add_amount(&staleness->stale,
               (struct staleness_amount){!function_is_fresh(function), function->stale});
    add_amount(&staleness->lost, (struct staleness_amount){function->lost > 0, function->lost});
    add_amount(&staleness->promoted,
               (struct staleness_amount){function->promoted > 0, function->promoted});
    staleness->recovered.items += !function_is_fresh(function) && match_holds(function->match);
    staleness->checked.items += function->top_level;
    if (function->top_level && function->checksum_mismatch) {
        staleness->checksum_mismatch.items++;
        staleness->checksum_repaired.items += state != MATCH_BEYOND_REPAIR;
    }
    if (function_is_renamed(function))
        add_amount(&staleness->renamed, own);
    if (state == MATCH_REPAIRED)
        add_amount(&staleness->repaired, own);
    else if (state == MATCH_BEYOND_REPAIR)
        add_amount(&staleness->beyond_repair, own);
    else if (state == MATCH_GONE)
        add_amount(&staleness->gone, own);
}

static int compare_functions(const void *left, const void *right)
{
    const struct function_staleness *a = left, *b = right;

    if (a->stale != b->stale)
        return COMPARE(b->stale, a->stale);
    return a->lost != b->lost ? COMPARE(b->lost, a->lost) : name_compare(a->key, b->key);
}

static void count_functions(struct staleness_counter *counter)
{
    struct table foreign = TABLE_OF(struct function_staleness);
    struct context_map frames;

    context_map_init(&frames, counter->matcher);
    ARRAY_EACH(each, &counter->map->profile->functions) {
        const struct function_samples *samples = *each;
        struct mapped_context mapped = context_map_find(&frames, samples);
        const struct function_match *match =
            matcher_find(counter->matcher, samples->name, samples->checksum, mapped.new_name);
        struct caller_state ancestry = {mapped.stale_at, .checked = true,
                                        .promoted = samples->callers && !mapped.callers};

        if (match->state != MATCH_FOREIGN) {
            count_samples(counter, samples, match, ancestry);
        } else {
            table_insert(&foreign, (const void *)&samples->name);
            add(&counter->staleness->foreign.samples, samples->total);
        }
    }
    counter->staleness->foreign.items = foreign.count;
    context_map_deinit(&frames);
    table_deinit(&foreign);
}

void staleness_init(struct staleness *staleness, struct matcher *matcher)
{
    struct staleness_counter counter = {staleness, matcher, matcher->map};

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
