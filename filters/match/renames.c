/* Callers go first: where an aligned call of a missing function now calls a new one, that is its
 * likeliest successor. Functions that no known caller leads to are looked up by their clues. */
#include "filters/match/renames.h"

#include "common/base/count.h"
#include "filters/match/clues.h"
#include "filters/match/freshness.h"
#include "filters/match/placement.h"

enum { MAX_ROUNDS = 8, MAX_RIVALS = 16 };

/* For the share of samples that is still missing, read this many times that share of the binary's
 * code, and at least this many bytes. */
enum { EFFORT = 10, LEAST_EFFORT = 256 * 1024 };
static const double WORTH_AN_EFFORT = 0.001;

struct candidate {
    struct entry *orphan;
    const struct name *name;
    double likeness, fit, evidence, merit;
    bool clear;                  /* Its merit is far above any rival's. */
    bool same_checksum, related; /* Related: called from the same function. */
};

typedef ARRAY(struct candidate) candidate_array;

static size_t count_orphan_calls(struct roster *roster, const struct outline *outline)
{
    size_t count = 0;

    ARRAY_EACH(call, &outline->calls)
        count += roster_is_orphan(roster, call->callee);
    return count;
}

/* Checksums hold the number of edges, and small graphs are all alike. */
static bool is_telling_checksum(uint64_t checksum)
{
    enum { BYTES_PER_EDGE = 4, LEAST_EDGES = 6 };

    return (checksum >> 32 & 0xffff) >= BYTES_PER_EDGE * LEAST_EDGES;
}

/* Spares each of many small orphans a comparison with one huge function. */
static bool are_of_a_size(const struct outline *old, const struct outline *new)
{
    enum { FACTOR = 20, SLACK = 1000 };

    return new->sites.count <= FACTOR * old->sites.count + SLACK;
}

static struct candidate weigh(struct roster *roster, struct entry *orphan, const struct name *name)
{
    struct candidate candidate = {orphan, name,
                                  .likeness =
                                      spelling_likeness(roster_spelling(roster, orphan->name),
                                                        roster_spelling(roster, name))};
    const struct outline *old = roster_version(roster, orphan->name, 0);
    const struct outline *new = catalogue_outline_with_flow(&roster->new, name);

    if (old && new && are_of_a_size(old, new)) {
        struct fit fit = fit_between(roster, old, new);

        candidate.fit = fit_share(fit) * fit.coverage;
        candidate.evidence = fit.evidence;
        candidate.same_checksum = old->checksum && old->checksum == new->checksum;
    }
    candidate.merit = candidate.fit + 0.25 * candidate.same_checksum +
                      candidate.likeness * (candidate.likeness >= SAME_BASE_NAME ? 4 : 1);
    return candidate;
}

static void adopt(struct roster *roster, const struct candidate *candidate, entry_array *pending)
{
    struct entry *successor = roster_entry(roster, candidate->name);

    candidate->orphan->absence = ABSENCE_RENAMED;
    candidate->orphan->successor = candidate->name;
    successor->taken = true;
    array_push(pending, candidate->orphan);
}

static bool convinces_at_call(const struct candidate *candidate)
{
    return candidate->likeness >= SAME_BASE_NAME || candidate->same_checksum ||
           candidate->fit >= 0.45 || !candidate->orphan->versions.count;
}

static struct candidate best_among(struct roster *roster, struct entry *orphan,
                                   struct call_list calls, struct location expected)
{
    struct candidate best = {0};

    for (size_t i = 0; i < calls.count; i++) {
        if (!roster_is_newcomer(roster, calls.items[i].callee))
            continue;

        struct candidate candidate = weigh(roster, orphan, calls.items[i].callee);

        candidate.merit += 0.25 * location_equal(calls.items[i].location, expected);
        if (convinces_at_call(&candidate) && (!best.name || candidate.merit > best.merit))
            best = candidate;
    }
    return best;
}

static void follow_call(struct roster *roster, const struct name *caller, struct entry *orphan,
                        struct location location, entry_array *pending)
{
    const struct outline *new = catalogue_outline(&roster->new, caller);
    const struct site *site = outline_site(new, location);
    struct call_list calls = outline_calls_in_line(new, location.offset);
    struct call copies[MAX_RIVALS]; /* Weighing reads more code, which may move the originals. */

    if (calls.count > MAX_RIVALS)
        calls = outline_calls_at(new, location);
    /* Line 0 gathers calls from anywhere in the function. */
    if (!calls.count || calls.count > MAX_RIVALS ||
        (site && site->traits & (TRAIT_INDIRECT_CALL | TRAIT_LINE_ZERO)))
        return;
    memcpy(copies, calls.items, calls.count * sizeof *copies);

    struct candidate best =
        best_among(roster, orphan, (struct call_list){copies, calls.count}, location);

    if (best.name)
        adopt(roster, &best, pending);
}

static void follow_calls_of(struct roster *roster, struct entry *caller, entry_array *pending)
{
    const struct name *successor = roster_successor(roster, caller->name);
    const struct outline *old = roster_version(roster, caller->name, 0);
    const struct outline *new = successor ? catalogue_outline(&roster->new, successor) : NULL;
    struct placement placement;
    size_t orphan_calls = old && new ? count_orphan_calls(roster, old) : 0;

    if (!orphan_calls || orphan_calls == caller->orphan_calls)
        return;
    caller->orphan_calls = orphan_calls;
    new = outline_to_compare(roster, old, successor);
    if (is_unmoved(roster, old, new))
        placement_init_unmoved(&placement, old);
    else
        placement_init(&placement, roster, old, new);
    ARRAY_EACH(call, &old->calls) {
        struct destination to =
            placement.destinations[outline_site(old, call->location) - old->sites.items];

        if (to.known && roster_is_orphan(roster, call->callee))
            follow_call(roster, successor, roster_entry(roster, call->callee), to.location,
                        pending);
    }
    placement_deinit(&placement);
}

/* Empties `pending`, to which each function that it renames is added on the way. */
static void follow_calls(struct roster *roster, entry_array *pending)
{
    for (size_t done = 0; done < pending->count; done++)
        follow_calls_of(roster, pending->items[done], pending);
    pending->count = 0;
}

static bool convinces_alone(const struct candidate *candidate)
{
    if (candidate->likeness >= SAME_STEM)
        return true;
    if (candidate->likeness >= SAME_BASE_NAME)
        return candidate->likeness >= 0.8 ||
               (candidate->fit >= 0.4 && (candidate->related || candidate->evidence >= 15));
    if (candidate->same_checksum &&
        is_telling_checksum(candidate->orphan->versions.items[0]->checksum))
        return candidate->fit >= 0.5;
    return candidate->fit >= 0.65 && candidate->evidence >= (candidate->related ? 10 : 20);
}

/* The orphan's best candidate, unless another is about as good. */
static struct candidate propose(struct roster *roster, const struct clue_index *index,
                                struct entry *orphan)
{
    lead_array leads = {0};
    struct candidate best = {0};
    double runner_up = 0;

    clue_index_find(index, orphan, &leads);
    ARRAY_EACH(lead, &leads) {
        struct candidate candidate = weigh(roster, orphan, lead->name);

        candidate.related = lead->related;
        candidate.merit += 0.25 * lead->related;
        runner_up = MAX(runner_up, MIN(candidate.merit, best.merit));
        if (candidate.merit > best.merit)
            best = candidate;
    }
    array_deinit(&leads);

    /* Instances of one template have the same code, and names that differ in little. */
    double least_margin = best.likeness >= SAME_BASE_NAME ? 0.001 : 0.08;

    if (!best.name || best.merit - runner_up <= least_margin || !convinces_alone(&best))
        return (struct candidate){0};
    best.clear = best.merit - runner_up > 0.3;
    return best;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return a->merit != b->merit ? COMPARE(b->merit, a->merit)
                                : COMPARE(a->orphan->name->guid, b->orphan->name->guid);
}

/* The best first. */
static candidate_array list_proposals(struct roster *roster)
{
    candidate_array proposals = {0};
    struct clue_index index;

    clue_index_init(&index, roster);
    ARRAY_EACH(entry, &roster->profiled) {
        struct candidate best = {0};

        if (roster_is_orphan(roster, (*entry)->name))
            best = propose(roster, &index, *entry);
        if (best.name)
            array_push(&proposals, best);
    }
    clue_index_deinit(&index);
    array_sort(&proposals, compare_candidates);
    return proposals;
}

static bool adopt_proposals(struct roster *roster, const candidate_array *proposals,
                            entry_array *pending, bool only_clear)
{
    bool any = false;

    ARRAY_EACH(proposal, proposals) {
        if ((only_clear && !proposal->clear) || !roster_is_orphan(roster, proposal->orphan->name) ||
            !roster_is_newcomer(roster, proposal->name))
            continue;
        adopt(roster, proposal, pending);
        follow_calls(roster, pending);
        any = true;
    }
    return any;
}

/* Negative if there are no orphans at all. */
static double share_of_orphans(struct roster *roster)
{
    uint64_t orphaned = 0, all = 0;
    bool any = false;

    ARRAY_EACH(entry, &roster->profiled) {
        bool orphan = roster_is_orphan(roster, (*entry)->name);

        all = count_add(all, entry_samples(*entry));
        orphaned = count_add(orphaned, orphan ? entry_samples(*entry) : 0);
        any |= orphan;
    }
    return any ? count_share(orphaned, all) : -1;
}

/* Each name that is found makes its callers and callees easier to recognize. So close calls wait
 * until clear ones run out. */
static void search(struct roster *roster)
{
    entry_array pending = {0};
    bool patient = true;

    for (int round = 0; round < MAX_ROUNDS && share_of_orphans(roster) >= 0; round++) {
        ARRAY_EACH(entry, &roster->profiled)
            array_push(&pending, *entry);
        follow_calls(roster, &pending);
        if (share_of_orphans(roster) < 0)
            break;

        candidate_array proposals = list_proposals(roster);

        patient = patient && round <= MAX_ROUNDS / 2 &&
                  adopt_proposals(roster, &proposals, &pending, true);

        bool found = patient || adopt_proposals(roster, &proposals, &pending, false);

        array_deinit(&proposals);
        if (!found)
            break;
    }
    array_deinit(&pending);
}

void find_renames(struct roster *roster)
{
    search(roster);

    double missing = share_of_orphans(roster);

    if (missing >= WORTH_AN_EFFORT) {
        catalogue_read_more(&roster->new, EFFORT * missing, LEAST_EFFORT);
        search(roster);
    }
}
