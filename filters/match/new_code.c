#include "filters/match/new_code.h"

#include "common/profile/summary.h"
#include "filters/match/weights.h"

/* Of the walk that hands calls down from one estimated function to the next. */
enum { MAX_DEPTH = 16, MAX_STEPS = 1000000 };

struct new_function {
    const struct name *name;
    double placed_calls, dropped_calls; /* Its old calls that have a place, and the others. */
    bool is_split_part;

    double entries, most_entries;
    struct estimate estimate;                  /* For one entry. */
    const struct function_match *tried_caller; /* The last one searched for its code. */
    bool on_path;
};

struct repaired_function {
    const struct function_match *key;
    struct estimate estimate;
};

/* Calls that reach a function from one with an old profile. */
struct arrival {
    const struct function_match *caller;
    double entries;
    bool caller_lost_heat; /* Hot code has no place where the caller makes them. */
    unsigned depth;
};

static struct new_function *function_named(struct new_code *code, const struct name *name)
{
    struct new_function **slot = array_slot(&code->functions, name->id);

    if (!*slot) {
        *slot = xcalloc(1, sizeof **slot);
        (*slot)->name = name;
    }
    return *slot;
}

/* The match that a function of the new binary has from its old self; or NULL. */
static const struct function_match *match_of(struct new_code *code, const struct name *name)
{
    struct function_map *map = code->matcher->map;
    const struct name *old_name = function_map_entry(map, name)->old_name;
    const struct anchors *old = function_map_version(map, old_name ? old_name : name, 0);

    return old ? matcher_pair(code->matcher, old, name) : NULL;
}

static bool lacks_profile(struct new_code *code, const struct name *name)
{
    const struct function_match *match = match_of(code, name);

    if (match)
        return match->state == MATCH_BEYOND_REPAIR;
    return function_map_is_added(code->matcher->map, name) &&
           !function_named(code, name)->is_split_part;
}

/* New code calls an old function about as often as that has lost calls elsewhere. */
static struct anchor_count *weigh_by_calls(struct new_code *code, const struct anchors *new,
                                           double typical_count)
{
    struct anchor_count *counts = xcalloc(new->items.count, sizeof *counts);

    for (size_t i = 0; i < new->items.count; i++)
        counts[i].weight = 1;
    ARRAY_EACH(call, &new->calls) {
        struct anchor_count *at = &counts[anchors_at(new, call->location) - new->items.items];
        double share = function_named(code, call->callee)->dropped_calls / typical_count;

        if (!lacks_profile(code, call->callee))
            at->weight = MIN(at->weight, MAX(share, PATH_TO_UNCALLED));
        else if (!call->inlined)
            at->weight =
                MIN(at->weight, MAX(share, code->matcher->map->has_old ? PATH_TO_NEW_FUNCTION
                                                                       : PATH_TO_UNSAMPLED));
    }
    return counts;
}

static bool had_hot_code(const struct new_code *code, const struct function_match *match)
{
    return match && (double)anchors_largest_count(match->old) >= code->least_hot;
}

static void try_estimate(struct new_code *code, struct new_function *function,
                         struct arrival arrival)
{
    struct function_map *map = code->matcher->map;
    const struct function_match *match = match_of(code, function->name);
    struct whole_function whole = {
        match, arrival.caller == match ? NULL : arrival.caller, MAX(function->entries, 1),
        .is_hot = function->entries >= code->least_hot || had_hot_code(code, match)};

    if (!whole.is_hot && (!arrival.caller_lost_heat || function->tried_caller == arrival.caller))
        return;
    function->tried_caller = arrival.caller;

    struct anchors *new = binary_index_anchors_with_flow(&map->new, function->name);

    if (!new)
        return;

    struct anchor_count *counts = weigh_by_calls(code, new, whole.entries);

    function->estimate = estimate_whole(map, &whole, new, counts);
    ARRAY_EACH(line, &function->estimate.lines) {
        function->entries = whole.entries;
        /* Other callers need not make its loops run as long. */
        if (line->count > LONG_LOOP)
            function->most_entries = SAME_HEAT_FACTOR * whole.entries;
    }
    free(counts);
}

static void arrive(struct new_code *code, const struct name *name, struct arrival arrival)
{
    struct new_function *function = function_named(code, name);

    if ((arrival.entries < 1 && !arrival.caller_lost_heat) || function->on_path ||
        arrival.depth > MAX_DEPTH || ++code->steps > MAX_STEPS || !lacks_profile(code, name))
        return;
    if (function->most_entries > 0)
        arrival.entries = MIN(arrival.entries, function->most_entries - function->entries);
    function->entries += arrival.entries;
    if (!function->estimate.lines.count) {
        try_estimate(code, function, arrival);
        arrival.entries = function->entries;
    }
    function->on_path = true;
    ARRAY_EACH(call, &function->estimate.calls)
        arrive(code, call->callee,
               (struct arrival){arrival.caller, call->count * arrival.entries,
                                arrival.caller == match_of(code, name), arrival.depth + 1});
    function->on_path = false;
}

static int compare_lines(const void *left, const void *right)
{
    const struct estimated_line *a = left, *b = right;
    int order = location_compare(a->location, b->location);

    return order ? order : COMPARE(b->count, a->count);
}

static void add_lines_of_calls(struct estimate *estimate)
{
    struct estimated_line *last = NULL;

    ARRAY_EACH(call, &estimate->calls)
        array_push(&estimate->lines, (struct estimated_line){call->location, call->count});
    array_sort(&estimate->lines, compare_lines);
    ARRAY_EACH(line, &estimate->lines)
        if (!last || !location_equal(last->location, line->location))
            *(last = last ? last + 1 : line) = *line;
    estimate->lines.count = last ? (size_t)(last + 1 - estimate->lines.items) : 0;
}

static void start_from_repaired(struct new_code *code, const struct function_match *match)
{
    struct function_map *map = code->matcher->map;
    struct anchors *new = binary_index_anchors_with_flow(&map->new, match->name);
    double sum = (double)match->old->samples;
    struct anchor_count *counts = weigh_by_calls(code, new, sum / (double)match->old->items.count);
    struct estimate estimate = estimate_repaired(map, match, new, counts);
    size_t kept = 0;

    ARRAY_EACH(call, &estimate.calls) {
        arrive(code, call->callee,
               (struct arrival){match, call->count * sum, call->lost_nearby >= code->least_hot, 0});
        if (call->count > 0 && lacks_profile(code, call->callee))
            estimate.calls.items[kept++] = *call;
    }
    estimate.calls.count = kept;
    add_lines_of_calls(&estimate);

    struct repaired_function *repaired = table_insert(&code->repaired, (const void *)&match);

    repaired->estimate = estimate;
    free(counts);
}

/* Calls from outside the profile show only in the head. */
static void start_from_rewritten(struct new_code *code, const struct function_match *match)
{
    const struct new_function *function = function_named(code, match->name);
    double kept = (double)match->old->entries - function->dropped_calls;

    arrive(code, match->name, (struct arrival){match, MAX(function->placed_calls, kept), true, 0});
}

static void note_calls(struct new_code *code, const struct function_match *match)
{
    for (size_t i = 0; i < match->old->calls.count && match->state != MATCH_FOREIGN; i++) {
        const struct call_site *call = &match->old->calls.items[i];
        const struct name *usual = function_map_new_name(code->matcher->map, call->callee);
        const struct name *now = match_holds(match) ? match->calls[i].callee : NULL;

        if (now) {
            function_named(code, now)->placed_calls += (double)call->count;
            function_named(code, now)->is_split_part |= now != usual;
        } else if (usual) {
            function_named(code, usual)->dropped_calls += (double)call->count;
        }
    }
}

/* A function that only calls another in one place has kept all its locations. */
static bool has_dropped_calls(const struct function_match *match)
{
    for (size_t i = 0; match_holds(match) && i < match->old->calls.count; i++)
        if (!match->calls[i].callee)
            return true;
    return false;
}

typedef ARRAY(const struct function_match *) match_array;

static match_array list_matches(struct matcher *matcher)
{
    match_array matches = {0};

    ARRAY_EACH(entry, &matcher->map->profiled) {
        const struct name *new_name = function_map_new_name(matcher->map, (*entry)->name);

        ARRAY_EACH(version, &(*entry)->versions)
            array_push(&matches, matcher_pair(matcher, *version, new_name));
    }
    return matches;
}

/* What all lines' counts add to the totals, which are in other units unless the counts are probes'.
 */
static struct own_total own_total_in(const struct profile *profile)
{
    struct own_total all = {0};

    ARRAY_EACH(samples, &profile->all_samples) {
        struct own_total own = own_total_of(*samples);

        all = (struct own_total){count_add(all.own, own.own), count_add(all.lines, own.lines)};
    }
    return all;
}

void new_code_init(struct new_code *code, struct matcher *matcher)
{
    struct summary summary = profile_summarize(matcher->map->profile);
    double least_hot = (double)summary_threshold(&summary, SUMMARY_HOT_CUTOFF);
    match_array matches = list_matches(matcher);

    *code = (struct new_code){matcher, .repaired = TABLE_OF(struct repaired_function),
                              .least_hot = MAX(least_hot, LEAST_ESTIMATE),
                              .own_total = own_total_in(matcher->map->profile)};
    ARRAY_EACH(match, &matches)
        note_calls(code, *match);
    ARRAY_EACH(match, &matches) {
        if (!had_hot_code(code, *match))
            continue;
        if ((*match)->state == MATCH_BEYOND_REPAIR)
            start_from_rewritten(code, *match);
        else if ((*match)->state == MATCH_REPAIRED || has_dropped_calls(*match))
            start_from_repaired(code, *match);
    }
    array_deinit(&matches);
}

void new_code_deinit(struct new_code *code)
{
    ARRAY_EACH(function, &code->functions) {
        if (*function)
            estimate_deinit(&(*function)->estimate);
        free(*function);
    }
    TABLE_EACH(struct repaired_function, repaired, &code->repaired)
        estimate_deinit(&repaired->estimate);
    array_deinit(&code->functions);
    table_deinit(&code->repaired);
}

const struct estimate *new_code_in(const struct new_code *code, const struct function_match *match)
{
    const struct repaired_function *repaired =
        code->matcher ? table_find(&code->repaired, (const void *)&match) : NULL;

    return repaired ? &repaired->estimate : NULL;
}

static uint64_t total_of(const struct new_code *code, const struct new_function *function)
{
    uint64_t lines = 0;

    ARRAY_EACH(line, &function->estimate.lines)
        lines = count_add(lines, estimated_count(line->count, function->entries));
    return share_of(code->own_total, lines);
}

static void add_function(const struct new_code *code, const struct new_function *function,
                         struct profile *out)
{
    struct function_map *map = code->matcher->map;
    struct function_samples *into =
        profile_function(out, NULL, function_map_name_for_profile(map, function->name),
                         binary_index_function(&map->new, function->name)->anchors.checksum);

    into->head = count_add(into->head, estimated_count(1, function->entries));
    function_samples_add_total(into, total_of(code, function));
    ARRAY_EACH(line, &function->estimate.lines)
        function_samples_add_line(into, line->location,
                                  estimated_count(line->count, function->entries));
    ARRAY_EACH(call, &function->estimate.calls) {
        uint64_t count = estimated_count(call->count, function->entries);

        if (count && map->has_targets)
            function_samples_add_target(into, call->location,
                                        function_map_name_for_profile(map, call->callee), count);
    }
}

void new_code_add_functions(const struct new_code *code, struct profile *out)
{
    ARRAY_EACH(function, &code->functions)
        if (*function && (*function)->estimate.lines.count)
            add_function(code, *function, out);
}

struct staleness_amount new_code_amount(const struct new_code *code)
{
    struct staleness_amount amount = {0};

    ARRAY_EACH(function, &code->functions)
        if (*function && (*function)->estimate.lines.count) {
            amount.items++;
            amount.samples = count_add(amount.samples, total_of(code, *function));
        }
    return amount;
}
