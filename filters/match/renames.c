/* Callers go first: where an aligned call of a missing function now calls a new one, that is its
 * likeliest new name. Functions that no known caller leads to are looked up by their features. */
#include "filters/match/renames.h"

#include "common/base/count.h"
#include "filters/match/location_map.h"
#include "filters/match/rename_candidates.h"
#include "filters/match/unchanged.h"
#include "filters/match/weights.h"

enum { MAX_ROUNDS = 8, MAX_RIVALS = 16 };

/* For the share of samples that is still missing, read this many times that share of the binary's
 * code, and at least this many bytes. */
enum { EFFORT = 10, LEAST_EFFORT = 256 * 1024 };
static const double WORTH_AN_EFFORT = 0.001;

struct weighed_rename {
    struct map_entry *missing;
    const struct name *name;
    double similarity, fit, evidence, merit;
    bool clear;                  /* Its merit is far above any rival's. */
    bool same_checksum, related; /* Related: called from the same function. */
};

typedef ARRAY(struct weighed_rename) candidate_array;

static size_t count_missing_calls(struct function_map *map, const struct anchors *anchors)
{
    size_t count = 0;

    ARRAY_EACH(call, &anchors->calls)
        count += function_map_is_missing(map, call->callee);
    return count;
}

/* Checksums hold the number of edges, and small graphs are all alike. */
static bool is_telling_checksum(uint64_t checksum)
{
    enum { BYTES_PER_EDGE = 4, LEAST_EDGES = 6 };

    return (checksum >> 32 & 0xffff) >= BYTES_PER_EDGE * LEAST_EDGES;
}

/* Spares each of many small missing functions a comparison with one huge function. */
static bool are_of_a_size(const struct anchors *old, const struct anchors *new)
{
    enum { FACTOR = 20, SLACK = 1000 };

    return new->items.count <= FACTOR * old->items.count + SLACK;
}

static struct weighed_rename weigh(struct function_map *map, struct map_entry *missing,
                                   const struct name *name)
{
    struct weighed_rename candidate = {
        missing, name,
        .similarity = name_similarity(function_map_name_parts(map, missing->name),
                                      function_map_name_parts(map, name))};
    const struct anchors *old = function_map_version(map, missing->name, 0);
    const struct anchors *new = binary_index_anchors_with_flow(&map->new, name);

    if (old && new && are_of_a_size(old, new)) {
        struct function_fit fit = fit_between(map, old, new);

        candidate.fit = fit_share(fit) * fit.coverage;
        candidate.evidence = fit.evidence;
        candidate.same_checksum = old->checksum && old->checksum == new->checksum;
    }
    candidate.merit =
        candidate.fit + MERIT_CHECKSUM * candidate.same_checksum +
        candidate.similarity * (candidate.similarity >= SAME_BASE_NAME ? BASE_NAME_FACTOR : 1);
    return candidate;
}

static void accept_rename(struct function_map *map, const struct weighed_rename *candidate,
                          entry_array *pending)
{
    struct map_entry *new_name = function_map_entry(map, candidate->name);

    candidate->missing->missing_reason = MISSING_RENAMED;
    candidate->missing->new_name = candidate->name;
    new_name->taken = true;
    new_name->old_name = candidate->missing->name;
    array_push(pending, candidate->missing);
}

static bool convinces_at_call(const struct weighed_rename *candidate)
{
    return candidate->similarity >= SAME_BASE_NAME || candidate->same_checksum ||
           candidate->fit >= FIT_AT_CALL || !candidate->missing->versions.count;
}

static struct weighed_rename best_among(struct function_map *map, struct map_entry *missing,
                                        struct call_list calls, struct location expected)
{
    struct weighed_rename best = {0};

    for (size_t i = 0; i < calls.count; i++) {
        if (!function_map_is_added(map, calls.items[i].callee))
            continue;

        struct weighed_rename candidate = weigh(map, missing, calls.items[i].callee);

        candidate.merit += MERIT_CALL_SITE * location_equal(calls.items[i].location, expected);
        if (convinces_at_call(&candidate) && (!best.name || candidate.merit > best.merit))
            best = candidate;
    }
    return best;
}

static void follow_call(struct function_map *map, const struct name *caller,
                        struct map_entry *missing, struct location location, entry_array *pending)
{
    const struct anchors *new = binary_index_anchors(&map->new, caller);
    const struct anchor *anchor = anchors_at(new, location);
    struct call_list calls = anchors_calls_in_line(new, location.offset);
    struct call_site
        copies[MAX_RIVALS]; /* Weighing reads more code, which may move the originals. */

    if (calls.count > MAX_RIVALS)
        calls = anchors_calls_at(new, location);
    /* Line 0 gathers calls from anywhere in the function. */
    if (!calls.count || calls.count > MAX_RIVALS ||
        (anchor && anchor->traits & (TRAIT_INDIRECT_CALL | TRAIT_LINE_ZERO)))
        return;
    memcpy(copies, calls.items, calls.count * sizeof *copies);

    struct weighed_rename best =
        best_among(map, missing, (struct call_list){copies, calls.count}, location);

    if (best.name)
        accept_rename(map, &best, pending);
}

static void follow_calls_of(struct function_map *map, struct map_entry *caller,
                            entry_array *pending)
{
    const struct name *new_name = function_map_new_name(map, caller->name);
    const struct anchors *old = function_map_version(map, caller->name, 0);
    const struct anchors *new = new_name ? binary_index_anchors(&map->new, new_name) : NULL;
    struct location_map locations;
    size_t missing_calls = old && new ? count_missing_calls(map, old) : 0;

    if (!missing_calls || missing_calls == caller->missing_calls)
        return;
    caller->missing_calls = missing_calls;
    new = anchors_to_compare(map, old, new_name);
    if (is_unmoved(map, old, new))
        location_map_init_unmoved(&locations, old);
    else
        location_map_init(&locations, map, old, new);
    ARRAY_EACH(call, &old->calls) {
        struct mapped_location to =
            locations.items[anchors_at(old, call->location) - old->items.items];

        if (to.known && function_map_is_missing(map, call->callee))
            follow_call(map, new_name, function_map_entry(map, call->callee), to.location, pending);
    }
    location_map_deinit(&locations);
}

/* Empties `pending`, to which each function that it renames is added on the way. */
static void follow_calls(struct function_map *map, entry_array *pending)
{
    for (size_t done = 0; done < pending->count; done++)
        follow_calls_of(map, pending->items[done], pending);
    pending->count = 0;
}

static bool convinces_alone(const struct weighed_rename *candidate)
{
    if (candidate->similarity >= SAME_STEM)
        return true;
    if (candidate->similarity >= SAME_BASE_NAME)
        return candidate->similarity >= CONVINCING_SIMILARITY ||
               (candidate->fit >= FIT_WITH_BASE_NAME &&
                (candidate->related || candidate->evidence >= EVIDENCE_WITH_BASE_NAME));
    if (candidate->same_checksum &&
        is_telling_checksum(candidate->missing->versions.items[0]->checksum))
        return candidate->fit >= FIT_WITH_CHECKSUM;
    return candidate->fit >= FIT_ALONE &&
           candidate->evidence >= (candidate->related ? EVIDENCE_WITH_CALLER : EVIDENCE_ALONE);
}

/* The missing function's best candidate, unless another is about as good. */
static struct weighed_rename propose(struct function_map *map, const struct feature_index *index,
                                     struct map_entry *missing)
{
    rename_candidate_array candidates = {0};
    struct weighed_rename best = {0};
    double runner_up = 0;

    feature_index_find(index, missing, &candidates);
    ARRAY_EACH(each, &candidates) {
        struct weighed_rename candidate = weigh(map, missing, each->name);

        candidate.related = each->related;
        candidate.merit += MERIT_CALLER * each->related;
        runner_up = MAX(runner_up, MIN(candidate.merit, best.merit));
        if (candidate.merit > best.merit)
            best = candidate;
    }
    array_deinit(&candidates);

    double least_margin = best.similarity >= SAME_BASE_NAME ? MARGIN_WITH_BASE_NAME : LEAST_MARGIN;

    if (!best.name || best.merit - runner_up <= least_margin || !convinces_alone(&best))
        return (struct weighed_rename){0};
    best.clear = best.merit - runner_up > CLEAR_MARGIN;
    return best;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct weighed_rename *a = left, *b = right;

    return a->merit != b->merit ? COMPARE(b->merit, a->merit)
                                : COMPARE(a->missing->name->guid, b->missing->name->guid);
}

/* The best first. */
static candidate_array list_proposals(struct function_map *map)
{
    candidate_array proposals = {0};
    struct feature_index index;

    feature_index_init(&index, map);
    ARRAY_EACH(entry, &map->profiled) {
        struct weighed_rename best = {0};

        if (function_map_is_missing(map, (*entry)->name))
            best = propose(map, &index, *entry);
        if (best.name)
            array_push(&proposals, best);
    }
    feature_index_deinit(&index);
    array_sort(&proposals, compare_candidates);
    return proposals;
}

static bool accept_proposals(struct function_map *map, const candidate_array *proposals,
                             entry_array *pending, bool only_clear)
{
    bool any = false;

    ARRAY_EACH(proposal, proposals) {
        if ((only_clear && !proposal->clear) ||
            !function_map_is_missing(map, proposal->missing->name) ||
            !function_map_is_added(map, proposal->name))
            continue;
        accept_rename(map, proposal, pending);
        follow_calls(map, pending);
        any = true;
    }
    return any;
}

/* Negative if there are no missing functions at all. */
static double missing_share(struct function_map *map)
{
    uint64_t missing_samples = 0, all = 0;
    bool any = false;

    ARRAY_EACH(entry, &map->profiled) {
        bool missing = function_map_is_missing(map, (*entry)->name);

        all = count_add(all, entry_samples(*entry));
        missing_samples = count_add(missing_samples, missing ? entry_samples(*entry) : 0);
        any |= missing;
    }
    return any ? count_share(missing_samples, all) : -1;
}

/* Each name that is found makes its callers and callees easier to recognize. So close calls wait
 * until clear ones run out. */
static void search(struct function_map *map)
{
    entry_array pending = {0};
    bool patient = true;

    for (int round = 0; round < MAX_ROUNDS && missing_share(map) >= 0; round++) {
        ARRAY_EACH(entry, &map->profiled)
            array_push(&pending, *entry);
        follow_calls(map, &pending);
        if (missing_share(map) < 0)
            break;

        candidate_array proposals = list_proposals(map);

        patient =
            patient && round <= MAX_ROUNDS / 2 && accept_proposals(map, &proposals, &pending, true);

        bool found = patient || accept_proposals(map, &proposals, &pending, false);

        array_deinit(&proposals);
        if (!found)
            break;
    }
    array_deinit(&pending);
}

void find_renames(struct function_map *map)
{
    search(map);

    double missing = missing_share(map);

    if (missing >= WORTH_AN_EFFORT) {
        binary_index_read_more(&map->new, EFFORT * missing, LEAST_EFFORT);
        search(map);
    }
}
