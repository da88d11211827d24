#include "filters/match/calls.h"

#include "common/base/table.h"
#include "filters/match/freshness.h"

enum {
    NEARBY_LINES = 3,
    MAX_CANDIDATES = 64, /* Among more calls than this, nearness says nothing. */
    TRIVIAL_SITES = 4,
};

struct callee_tally {
    const struct name *key;
    size_t old_calls, new_calls;
    const struct call *new_call;
};

struct reserved_location {
    uint64_t key;
    const struct destination *owner;
};

struct checker {
    struct roster *roster;
    const struct outline *old, *new;
    struct placement *placement;
    bool strict;
    struct call_fate *fates;
    bool *explained;       /* For each new call: an old one goes there. */
    struct table tallies;  /* Made when first needed. */
    struct table reserved; /* Locations to which calls have taken their sites. */
};

static struct destination *destination_of(const struct checker *checker, const struct call *call)
{
    const struct site *site = outline_site(checker->old, call->location);

    return &checker->placement->destinations[site - checker->old->sites.items];
}

static const struct name *name_now(const struct checker *checker, const struct call *call)
{
    const struct name *successor = roster_successor(checker->roster, call->callee);

    return successor ? successor : call->callee;
}

static bool is_explained(const struct checker *checker, const struct call *new)
{
    return checker->explained[new - checker->new->calls.items];
}

static struct call_fate send_to(struct checker *checker, const struct call *new)
{
    if (!new)
        return (struct call_fate){0};
    checker->explained[new - checker->new->calls.items] = true;
    return (struct call_fate){new->location, new->callee};
}

static struct call_fate confirm_in_place(struct checker *checker, const struct call *call)
{
    const struct destination *to = destination_of(checker, call);
    const struct site *site = to->known ? outline_site(checker->new, to->location) : NULL;
    const struct name *callee = name_now(checker, call);

    if (!site)
        return (struct call_fate){0};

    const struct call *same = outline_call(checker->new, to->location, callee);

    if (!same && (checker->strict ? site->traits & TRAITS_UNNAMED_CALL
                                  : may_call_unnamed(checker->roster, checker->new, site, call)))
        return (struct call_fate){to->location, callee};
    return send_to(checker, same);
}

/* The call now picks another overload or instance of a template. */
static const struct call *find_relative(const struct checker *checker, const struct call *call)
{
    const struct destination *to = destination_of(checker, call);
    struct call_list calls = outline_calls_at(checker->new, to->location);
    const struct spelling *wanted = roster_likely_spelling(checker->roster, call->callee);
    const struct call *best = NULL;
    double best_likeness = 0;

    if (!to->known || !calls.count ||
        outline_site(checker->new, to->location)->traits & TRAIT_LINE_ZERO)
        return NULL;
    for (size_t i = 0; i < MIN(calls.count, MAX_CANDIDATES); i++) {
        const struct spelling *spelling = roster_spelling(checker->roster, calls.items[i].callee);
        double likeness = spelling_likeness(wanted, spelling);

        if (spelling->base == wanted->base && likeness > best_likeness) {
            best = &calls.items[i];
            best_likeness = likeness;
        }
    }
    return best;
}

/* Where the call would be if it had moved like the last placed site before it. */
static uint32_t expected_offset(const struct checker *checker, const struct call *call)
{
    const struct destination *destinations = checker->placement->destinations;
    size_t site = (size_t)(destination_of(checker, call) - destinations);

    for (size_t back = 0; back <= MIN(site, MAX_CANDIDATES); back++)
        if (destinations[site - back].known)
            return call->location.offset + destinations[site - back].location.offset -
                   checker->old->sites.items[site - back].location.offset;
    return call->location.offset;
}

static const struct call *find_nearby(const struct checker *checker, const struct call *call)
{
    uint32_t offset = expected_offset(checker, call);
    struct call_list calls = outline_calls_between(
        checker->new, (struct location){offset - MIN(offset, NEARBY_LINES), 0},
        (struct location){offset + NEARBY_LINES, UINT32_MAX});
    const struct call *found = NULL;

    for (size_t i = 0; i < calls.count && calls.count <= MAX_CANDIDATES; i++) {
        if (calls.items[i].callee != name_now(checker, call) ||
            is_explained(checker, &calls.items[i]))
            continue;
        if (found)
            return NULL;
        found = &calls.items[i];
    }
    return found;
}

static void tally_callees(struct checker *checker)
{
    ARRAY_EACH(call, &outline_fullest(checker->old)->calls) {
        const struct name *callee = name_now(checker, call);
        struct callee_tally *tally = table_insert(&checker->tallies, (const void *)&callee);

        tally->old_calls++;
    }
    ARRAY_EACH(call, &checker->new->calls) {
        struct callee_tally *tally = table_insert(&checker->tallies, (const void *)&call->callee);

        tally->new_calls++;
        tally->new_call = call;
    }
}

/* A function's only call of a callee is the same call wherever it went. */
static const struct call *find_only(struct checker *checker, const struct call *call)
{
    const struct name *callee = name_now(checker, call);

    if (!checker->tallies.count)
        tally_callees(checker);

    const struct callee_tally *tally = table_find(&checker->tallies, (const void *)&callee);

    if (!tally || tally->old_calls != 1 || tally->new_calls != 1)
        return NULL;
    return is_explained(checker, tally->new_call) ? NULL : tally->new_call;
}

static struct call_fate follow(struct checker *checker, const struct call *call)
{
    const struct call *found = find_relative(checker, call);

    if (found)
        return send_to(checker, found);
    found = find_nearby(checker, call);
    if (!found)
        found = find_only(checker, call);
    if (found && outline_calls_at(checker->old, call->location).count == 1) {
        uint64_t word = location_word(found->location);
        struct reserved_location *reserved = table_insert(&checker->reserved, &word);
        struct destination *to = destination_of(checker, call);

        *to = (struct destination){found->location, true};
        reserved->owner = to;
    }
    return send_to(checker, found);
}

static void evict_from_reserved(const struct checker *checker)
{
    for (size_t i = 0; checker->reserved.count && i < checker->old->sites.count; i++) {
        struct destination *to = &checker->placement->destinations[i];
        uint64_t word = location_word(to->location);
        const struct reserved_location *reserved = table_find(&checker->reserved, &word);

        if (reserved && reserved->owner != to)
            to->known = false;
    }
}

static bool is_trivial(struct roster *roster, const struct name *name)
{
    const struct outline *outline = roster_version(roster, name, 0);

    if (!outline || outline->sites.count > TRIVIAL_SITES)
        return false;
    ARRAY_EACH(call, &outline->calls)
        if (call->called)
            return false;
    return true;
}

static bool may_be_optimized_away(const struct checker *checker, const struct call *call)
{
    const struct destination *to = destination_of(checker, call);
    struct call_list rivals = outline_calls_at(checker->new, to->location);

    if (!to->known || (rivals.count && !is_explained(checker, rivals.items)))
        return false;
    /* With an equal checksum every call probe is still there, and the descriptors are complete. */
    if (checker->roster->notation.probes)
        return roster_successor(checker->roster, call->callee) != NULL;
    if (!checker->new->has_body && !outline_site(checker->new, to->location))
        return true;
    return !call->called && is_trivial(checker->roster, call->callee);
}

static void check_calls(struct checker *checker)
{
    const struct call *calls = checker->old->calls.items;
    size_t count = checker->old->calls.count;
    struct call_fate *fates = checker->fates;

    for (size_t i = 0; i < count; i++)
        fates[i] = confirm_in_place(checker, &calls[i]);
    for (size_t i = 0; i < count; i++)
        if (!fates[i].callee)
            fates[i] = follow(checker, &calls[i]);
    evict_from_reserved(checker);
    for (size_t i = 0; i < count && !checker->strict; i++)
        if (!fates[i].callee && may_be_optimized_away(checker, &calls[i]))
            fates[i] = (struct call_fate){destination_of(checker, &calls[i])->location,
                                          name_now(checker, &calls[i])};
}

struct call_fate *place_calls(struct roster *roster, const struct outline *old,
                              const struct outline *new, struct placement *placement, bool strict)
{
    struct checker checker = {roster,
                              old,
                              new,
                              placement,
                              strict,
                              .fates = xcalloc(old->calls.count, sizeof *checker.fates),
                              .tallies = TABLE_OF(struct callee_tally),
                              .reserved = TABLE_OF(struct reserved_location)};

    if (!new) {
        for (size_t i = 0; i < old->calls.count; i++)
            checker.fates[i] = (struct call_fate){old->calls.items[i].location,
                                                  name_now(&checker, &old->calls.items[i])};
        return checker.fates;
    }
    checker.explained = xcalloc(new->calls.count, sizeof *checker.explained);
    check_calls(&checker);
    free(checker.explained);
    table_deinit(&checker.tallies);
    table_deinit(&checker.reserved);
    return checker.fates;
}
