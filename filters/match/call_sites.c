#include "filters/match/call_sites.h"

#include "common/base/table.h"
#include "filters/match/unchanged.h"

enum {
    NEARBY_LINES = 3,
    MAX_CANDIDATES = 64, /* Among more calls than this, nearness says nothing. */
    TRIVIAL_ANCHORS = 4,
};

struct callee_tally {
    const struct name *key;
    size_t old_calls, new_calls;
    const struct call_site *new_call;
};

struct reserved_location {
    uint64_t key;
    const struct mapped_location *owner;
};

struct call_checker {
    struct function_map *map;
    const struct anchors *old, *new;
    struct location_map *locations;
    bool strict;
    struct mapped_call *calls;
    bool *explained;       /* For each new call: an old one goes there. */
    struct table tallies;  /* Made when first needed. */
    struct table reserved; /* Locations to which calls have taken their anchors. */
};

static struct mapped_location *location_of(const struct call_checker *checker,
                                           const struct call_site *call)
{
    const struct anchor *anchor = anchors_at(checker->old, call->location);

    return &checker->locations->items[anchor - checker->old->items.items];
}

static const struct name *name_now(const struct call_checker *checker, const struct call_site *call)
{
    const struct name *new_name = function_map_new_name(checker->map, call->callee);

    return new_name ? new_name : call->callee;
}

static bool is_explained(const struct call_checker *checker, const struct call_site *new)
{
    return checker->explained[new - checker->new->calls.items];
}

static struct mapped_call send_to(struct call_checker *checker, const struct call_site *new)
{
    if (!new)
        return (struct mapped_call){0};
    checker->explained[new - checker->new->calls.items] = true;
    return (struct mapped_call){new->location, new->callee};
}

static struct mapped_call confirm_in_place(struct call_checker *checker,
                                           const struct call_site *call)
{
    const struct mapped_location *to = location_of(checker, call);
    const struct anchor *anchor = to->known ? anchors_at(checker->new, to->location) : NULL;
    const struct name *callee = name_now(checker, call);

    if (!anchor)
        return (struct mapped_call){0};

    const struct call_site *same = anchors_call(checker->new, to->location, callee);

    if (!same && (checker->strict ? anchor->traits & TRAITS_UNNAMED_CALL
                                  : may_call_unnamed(checker->map, checker->new, anchor, call)))
        return (struct mapped_call){to->location, callee};
    return send_to(checker, same);
}

/* The call now picks another overload or instance of a template. */
static const struct call_site *find_relative(const struct call_checker *checker,
                                             const struct call_site *call)
{
    const struct mapped_location *to = location_of(checker, call);
    struct call_list calls = anchors_calls_at(checker->new, to->location);
    const struct name_parts *wanted = function_map_likely_parts(checker->map, call->callee);
    const struct call_site *best = NULL;
    double best_similarity = 0;

    if (!to->known || !calls.count ||
        anchors_at(checker->new, to->location)->traits & TRAIT_LINE_ZERO)
        return NULL;
    for (size_t i = 0; i < MIN(calls.count, MAX_CANDIDATES); i++) {
        const struct name_parts *parts =
            function_map_name_parts(checker->map, calls.items[i].callee);
        double similarity = name_similarity(wanted, parts);

        if (parts->base == wanted->base && similarity > best_similarity) {
            best = &calls.items[i];
            best_similarity = similarity;
        }
    }
    return best;
}

/* Where the call would be if it had moved like the last placed anchor before it. */
static uint32_t expected_offset(const struct call_checker *checker, const struct call_site *call)
{
    const struct mapped_location *items = checker->locations->items;
    size_t anchor = (size_t)(location_of(checker, call) - items);

    for (size_t back = 0; back <= MIN(anchor, MAX_CANDIDATES); back++)
        if (items[anchor - back].known)
            return call->location.offset + items[anchor - back].location.offset -
                   checker->old->items.items[anchor - back].location.offset;
    return call->location.offset;
}

static const struct call_site *find_nearby(const struct call_checker *checker,
                                           const struct call_site *call)
{
    uint32_t offset = expected_offset(checker, call);
    struct call_list calls = anchors_calls_between(
        checker->new, (struct location){offset - MIN(offset, NEARBY_LINES), 0},
        (struct location){offset + NEARBY_LINES, UINT32_MAX});
    const struct call_site *found = NULL;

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

static void tally_callees(struct call_checker *checker)
{
    ARRAY_EACH(call, &anchors_fullest(checker->old)->calls) {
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
static const struct call_site *find_only(struct call_checker *checker, const struct call_site *call)
{
    const struct name *callee = name_now(checker, call);

    if (!checker->tallies.count)
        tally_callees(checker);

    const struct callee_tally *tally = table_find(&checker->tallies, (const void *)&callee);

    if (!tally || tally->old_calls != 1 || tally->new_calls != 1)
        return NULL;
    return is_explained(checker, tally->new_call) ? NULL : tally->new_call;
}

static struct mapped_call follow(struct call_checker *checker, const struct call_site *call)
{
    const struct call_site *found = find_relative(checker, call);

    if (found)
        return send_to(checker, found);
    found = find_nearby(checker, call);
    if (!found)
        found = find_only(checker, call);
    if (found && anchors_calls_at(checker->old, call->location).count == 1) {
        uint64_t word = location_word(found->location);
        struct reserved_location *reserved = table_insert(&checker->reserved, &word);
        struct mapped_location *to = location_of(checker, call);

        *to = (struct mapped_location){found->location, true};
        reserved->owner = to;
    }
    return send_to(checker, found);
}

static void evict_from_reserved(const struct call_checker *checker)
{
    for (size_t i = 0; checker->reserved.count && i < checker->old->items.count; i++) {
        struct mapped_location *to = &checker->locations->items[i];
        uint64_t word = location_word(to->location);
        const struct reserved_location *reserved = table_find(&checker->reserved, &word);

        if (reserved && reserved->owner != to)
            to->known = false;
    }
}

static bool is_trivial(struct function_map *map, const struct name *name)
{
    const struct anchors *anchors = function_map_version(map, name, 0);

    if (!anchors || anchors->items.count > TRIVIAL_ANCHORS)
        return false;
    ARRAY_EACH(call, &anchors->calls)
        if (call->called)
            return false;
    return true;
}

static bool may_be_optimized_away(const struct call_checker *checker, const struct call_site *call)
{
    const struct mapped_location *to = location_of(checker, call);
    struct call_list rivals = anchors_calls_at(checker->new, to->location);

    if (!to->known || (rivals.count && !is_explained(checker, rivals.items)))
        return false;
    /* With an equal checksum every call probe is still there, and the descriptors are complete. */
    if (checker->map->location_kind.probes)
        return function_map_new_name(checker->map, call->callee) != NULL;
    if (!checker->new->has_body && !anchors_at(checker->new, to->location))
        return true;
    return !call->called && is_trivial(checker->map, call->callee);
}

static void check_calls(struct call_checker *checker)
{
    const struct call_site *calls = checker->old->calls.items;
    size_t count = checker->old->calls.count;
    struct mapped_call *mapped = checker->calls;

    for (size_t i = 0; i < count; i++)
        mapped[i] = confirm_in_place(checker, &calls[i]);
    for (size_t i = 0; i < count; i++)
        if (!mapped[i].callee)
            mapped[i] = follow(checker, &calls[i]);
    evict_from_reserved(checker);
    for (size_t i = 0; i < count && !checker->strict; i++)
        if (!mapped[i].callee && may_be_optimized_away(checker, &calls[i]))
            mapped[i] = (struct mapped_call){location_of(checker, &calls[i])->location,
                                             name_now(checker, &calls[i])};
}

struct mapped_call *map_call_sites(struct function_map *map, const struct anchors *old,
                                   const struct anchors *new, struct location_map *locations,
                                   bool strict)
{
    struct call_checker checker = {map,
                                   old,
                                   new,
                                   locations,
                                   strict,
                                   .calls = xcalloc(old->calls.count, sizeof *checker.calls),
                                   .tallies = TABLE_OF(struct callee_tally),
                                   .reserved = TABLE_OF(struct reserved_location)};

    if (!new) {
        for (size_t i = 0; i < old->calls.count; i++)
            checker.calls[i] = (struct mapped_call){old->calls.items[i].location,
                                                    name_now(&checker, &old->calls.items[i])};
        return checker.calls;
    }
    checker.explained = xcalloc(new->calls.count, sizeof *checker.explained);
    check_calls(&checker);
    free(checker.explained);
    table_deinit(&checker.tallies);
    table_deinit(&checker.reserved);
    return checker.calls;
}
