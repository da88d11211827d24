#include "filters/match/rewrite.h"

#include "filters/match/context_map.h"
#include "filters/match/profile_anchors.h"
#include "filters/match/split_functions.h"

struct split_portion {
    uint64_t part, whole;
};

struct rewriter {
    struct profile *out;
    struct matcher *matcher;
    struct function_map *map;
    const struct new_code *new_code;
    struct split_functions *callees; /* Where calls go in the profile that is being written. */
    struct split_portion portion;    /* Of the top-level function profile at hand. */
};

/* One function profile on its way into the new profile. */
struct samples_transfer {
    const struct function_samples *from;
    const struct function_match *match;
    struct function_samples *into;
    const struct estimate *estimate; /* Or NULL. */
    struct anchors placed; /* For a repaired function profile: its counts at their new locations. */
    uint64_t lines;        /* The sum of the line counts that `into` has got. */
    uint64_t total;        /* Of `from`, as its inlinees change. */
};

static uint64_t transfer_samples(struct rewriter *rewriter, const struct function_samples *from,
                                 const struct function_match *match, struct function_samples *into);

static const struct name *name_for(struct rewriter *rewriter, const struct name *name)
{
    return function_map_name_for_profile(rewriter->map, name);
}

static uint64_t scaled(const struct rewriter *rewriter, uint64_t count)
{
    return count_scale(count, rewriter->portion.part, rewriter->portion.whole);
}

static void add_target(struct rewriter *rewriter, struct samples_transfer *transfer,
                       struct location location, const struct name *callee, uint64_t count)
{
    function_samples_add_target(transfer->into, location, name_for(rewriter, callee),
                                scaled(rewriter, count));
}

static void note_placed(struct samples_transfer *transfer, struct location location, uint64_t count)
{
    if (transfer->match->new_locations.items.count || transfer->estimate)
        anchors_add(&transfer->placed, (struct anchor){.location = location, .count = count});
}

static void add_line(struct rewriter *rewriter, struct samples_transfer *transfer,
                     struct location location, uint64_t count)
{
    function_samples_add_line(transfer->into, location, scaled(rewriter, count));
    transfer->lines = count_add(transfer->lines, count);
}

static void transfer_lines(struct rewriter *rewriter, struct samples_transfer *transfer)
{
    uint64_t most = most_measured_calls(rewriter->map, transfer->from);

    ARRAY_EACH(line, &transfer->from->lines) {
        struct mapped_location to =
            match_location(rewriter->matcher, transfer->match, line->location);

        if (to.known) {
            add_line(rewriter, transfer, to.location, line->count);
            note_placed(transfer, to.location, line->count <= most ? line->count : 0);
        }
    }
}

static void transfer_targets(struct rewriter *rewriter, struct samples_transfer *transfer)
{
    ARRAY_EACH(target, &transfer->from->targets) {
        struct mapped_call mapped =
            match_call(rewriter->matcher, transfer->match, target->location, target->name);
        struct mapped_location to =
            match_location(rewriter->matcher, transfer->match, target->location);

        if (!mapped.callee)
            continue;
        add_target(rewriter, transfer, mapped.location, mapped.callee, target->count);
        split_functions_add_calls(rewriter->callees, target->name, mapped.callee,
                                  scaled(rewriter, target->count));
        /* A call that left its line behind must not look cold. */
        if (!to.known || !location_equal(to.location, mapped.location))
            add_line(rewriter, transfer, mapped.location, target->count);
    }
    ARRAY_EACH(vtable, &transfer->from->vtables) {
        struct mapped_location to =
            match_location(rewriter->matcher, transfer->match, vtable->location);

        if (to.known)
            function_samples_add_vtable(transfer->into, to.location, vtable->name,
                                        scaled(rewriter, vtable->count));
    }
}

/* Makes an inlinee whose call has no place a function of its own, or else its inlinees. */
static void promote(struct rewriter *rewriter, const struct function_samples *samples)
{
    const struct function_match *match =
        matcher_find(rewriter->matcher, samples->name, samples->checksum, NULL);

    if (!samples->total || samples->attributes & ATTRIBUTE_COPIED_TO_BASE)
        return;
    if (!match_holds(match)) {
        ARRAY_EACH(inlinee, &samples->inlinees)
            promote(rewriter, *inlinee);
        return;
    }

    struct function_samples *into =
        profile_function(rewriter->out, NULL, name_for(rewriter, match->name), match->checksum);

    transfer_samples(rewriter, samples, match, into);
    into->head = count_add(into->head, scaled(rewriter, function_samples_entries(samples)));
}

/* The place of a promoted inlinee was still reached as often as it was entered. */
static void leave_call_behind(struct rewriter *rewriter, struct samples_transfer *transfer,
                              const struct function_samples *inlinee, struct mapped_call mapped)
{
    struct mapped_location to = match_location(rewriter->matcher, transfer->match, inlinee->site);

    if (mapped.callee) {
        to = (struct mapped_location){mapped.location, true};
        if (function_samples_entries(inlinee))
            add_target(rewriter, transfer, to.location, mapped.callee,
                       function_samples_entries(inlinee));
    }
    if (to.known && !function_samples_find_line(transfer->from, inlinee->site))
        add_line(rewriter, transfer, to.location, function_samples_entries(inlinee));
}

/* Without a match that gives a new name, it keeps the old one. */
static struct function_samples *
inlinee_like(struct rewriter *rewriter, struct function_samples *parent, struct location anchor,
             const struct function_samples *old, const struct function_match *match)
{
    struct function_samples *samples =
        match && match->name
            ? profile_inlinee(rewriter->out, parent, anchor, name_for(rewriter, match->name),
                              match->checksum)
            : profile_inlinee(rewriter->out, parent, anchor, old->name, old->checksum);

    samples->head = count_add(samples->head, scaled(rewriter, old->head));
    samples->attributes |= old->attributes;
    return samples;
}

static void transfer_inlinee(struct rewriter *rewriter, struct samples_transfer *transfer,
                             const struct function_samples *inlinee)
{
    struct mapped_call mapped =
        match_call(rewriter->matcher, transfer->match, inlinee->site, inlinee->name);
    const struct function_match *match =
        matcher_find(rewriter->matcher, inlinee->name, inlinee->checksum, mapped.callee);
    uint64_t kept = 0;

    if (mapped.callee && (match_holds(match) || match->state == MATCH_FOREIGN)) {
        kept = transfer_samples(
            rewriter, inlinee, match,
            inlinee_like(rewriter, transfer->into, mapped.location, inlinee, match));
        if (!function_samples_find_line(transfer->from, inlinee->site))
            note_placed(transfer, mapped.location, function_samples_entries(inlinee));
    } else {
        promote(rewriter, inlinee);
        leave_call_behind(rewriter, transfer, inlinee, mapped);
    }
    if (kept != inlinee->total)
        transfer->total = count_add(count_subtract(transfer->total, inlinee->total), kept);
}

/* The instance's part in the counts that the estimates were made from. */
static double estimate_base(const struct rewriter *rewriter, const struct function_samples *samples)
{
    uint64_t most = most_measured_calls(rewriter->map, samples);
    double sum = 0;

    ARRAY_EACH(line, &samples->lines)
        sum += (double)MIN(line->count, most);
    ARRAY_EACH(inlinee, &samples->inlinees)
        sum += (double)function_samples_entry_estimate(*inlinee);
    return sum;
}

static void count_new_locations(struct rewriter *rewriter, struct samples_transfer *transfer)
{
    struct anchors counted = {0};

    anchors_finalize(&transfer->placed);
    ARRAY_EACH(anchor, &transfer->match->new_locations.items) {
        uint64_t count;

        if (anchors_at(&transfer->placed, anchor->location) ||
            !new_location_count(anchor, &transfer->placed, &count) ||
            (!count && !rewriter->map->zero_filled))
            continue;
        add_line(rewriter, transfer, anchor->location, count);
        anchors_add(&counted, (struct anchor){.location = anchor->location});
        if (count && anchor->callee && rewriter->map->has_targets) {
            add_target(rewriter, transfer, anchor->location, anchor->callee, count);
            anchors_add_call(&counted,
                             (struct call_site){anchor->location, .callee = anchor->callee});
        }
    }
    ARRAY_EACH(anchor, &counted.items)
        anchors_add(&transfer->placed, *anchor);
    ARRAY_EACH(call, &counted.calls)
        anchors_add_call(&transfer->placed, *call);
    anchors_deinit(&counted);
}

static void add_estimate(struct rewriter *rewriter, struct samples_transfer *transfer)
{
    const struct estimate *estimate = transfer->estimate;
    double base = estimate_base(rewriter, transfer->from);

    anchors_finalize(&transfer->placed);
    ARRAY_EACH(line, &estimate->lines) {
        uint64_t count = estimated_count(line->count, base);

        if (count && !anchors_at(&transfer->placed, line->location))
            add_line(rewriter, transfer, line->location, count);
    }
    ARRAY_EACH(call, &estimate->calls) {
        uint64_t count = estimated_count(call->count, base);

        if (count && rewriter->map->has_targets &&
            !anchors_call(&transfer->placed, call->location, call->callee))
            add_target(rewriter, transfer, call->location, call->callee, count);
    }
}

/* What is not this binary's keeps its names and locations. */
static void copy_foreign(struct rewriter *rewriter, const struct function_samples *from,
                         struct function_samples *into)
{
    function_samples_add_total(into, scaled(rewriter, from->total));
    ARRAY_EACH(line, &from->lines)
        function_samples_add_line(into, line->location, scaled(rewriter, line->count));
    ARRAY_EACH(target, &from->targets)
        function_samples_add_target(into, target->location, target->name,
                                    scaled(rewriter, target->count));
    ARRAY_EACH(vtable, &from->vtables)
        function_samples_add_vtable(into, vtable->location, vtable->name,
                                    scaled(rewriter, vtable->count));
    ARRAY_EACH(inlinee, &from->inlinees)
        copy_foreign(rewriter, *inlinee,
                     inlinee_like(rewriter, into, (*inlinee)->site, *inlinee, NULL));
}

/* Adds all but the head and the attributes, and returns the total that `into` gains. */
static uint64_t transfer_samples(struct rewriter *rewriter, const struct function_samples *from,
                                 const struct function_match *match, struct function_samples *into)
{
    struct samples_transfer transfer = {from, match, into, new_code_in(rewriter->new_code, match),
                                        .total = from->total};
    struct own_total own = own_total_of(from);

    if (match->state == MATCH_FOREIGN) {
        copy_foreign(rewriter, from, into);
        return from->total;
    }
    transfer_lines(rewriter, &transfer);
    transfer_targets(rewriter, &transfer);
    ARRAY_EACH(inlinee, &from->inlinees)
        transfer_inlinee(rewriter, &transfer, *inlinee);
    count_new_locations(rewriter, &transfer);
    if (transfer.estimate)
        add_estimate(rewriter, &transfer);
    anchors_deinit(&transfer.placed);
    transfer.total = count_add(count_subtract(transfer.total, share_of(own, own.lines)),
                               share_of(own, transfer.lines));
    function_samples_add_total(into, scaled(rewriter, transfer.total));
    return transfer.total;
}

static void transfer_function(struct rewriter *rewriter, const struct function_samples *function,
                              struct mapped_context mapped)
{
    const struct function_match *match =
        matcher_find(rewriter->matcher, function->name, function->checksum, mapped.new_name);
    bool foreign = match->state == MATCH_FOREIGN;

    if (!foreign && !match_holds(match)) {
        ARRAY_EACH(inlinee, &function->inlinees)
            promote(rewriter, *inlinee);
        return;
    }

    struct function_samples *into = profile_function(
        rewriter->out, mapped.callers, foreign ? function->name : name_for(rewriter, match->name),
        foreign ? function->checksum : match->checksum);

    into->head = count_add(into->head, scaled(rewriter, function->head));
    /* What was decided about inlining holds only for the call that it was decided for. */
    if (mapped.callers || !function->callers)
        into->attributes |= function->attributes;
    transfer_samples(rewriter, function, match, into);
}

/* Compilers take a listed function without a profile for cold, so one that lost its profile must
 * leave the list. */
static void transfer_symbols(struct rewriter *rewriter)
{
    ARRAY_EACH(symbol, &rewriter->map->profile->symbols) {
        const struct name *name = function_map_name(rewriter->map, *symbol);
        const struct function_match *match = function_map_version(rewriter->map, name, 0)
                                                 ? matcher_find(rewriter->matcher, *symbol, 0, NULL)
                                                 : NULL;

        if (!match || match->state == MATCH_FOREIGN)
            array_push(&rewriter->out->symbols, *symbol);
        else if (match_holds(match) && match->name == name)
            array_push(&rewriter->out->symbols, *symbol);
        else if (match_holds(match) && match->name->text)
            array_push(&rewriter->out->symbols,
                       name_of(rewriter->out->keys, name_text(match->name)));
    }
}

/* Divides a function's own profile among its parts, if it has several. */
static void transfer_to_parts(struct rewriter *rewriter, const struct function_samples *function,
                              struct mapped_context mapped, const struct split_functions *splits)
{
    const struct split_function *split =
        function->callers ? NULL : split_functions_find(splits, function->name);

    rewriter->portion = (struct split_portion){1, 1};
    if (!split) {
        transfer_function(rewriter, function, mapped);
        return;
    }
    ARRAY_EACH(part, &split->splits) {
        rewriter->portion = (struct split_portion){part->calls, split->calls};
        transfer_function(rewriter, function, (struct mapped_context){.new_name = part->name});
    }
}

static void transfer_profile(struct rewriter *rewriter, const struct split_functions *splits)
{
    const struct profile *in = rewriter->map->profile;
    struct context_map frames;

    rewriter->out->flags = in->flags;
    context_map_init(&frames, rewriter->matcher);
    ARRAY_EACH(function, &in->functions)
        transfer_to_parts(rewriter, *function, context_map_find(&frames, *function), splits);
    context_map_deinit(&frames);
    new_code_add_functions(rewriter->new_code, rewriter->out);
    transfer_symbols(rewriter);
}

/* Only writing the callers tells a function's parts, and dividing it may in turn divide its
 * callees. Most profiles have none, and take one pass. */
void rewrite_profile(struct profile *out, struct matcher *matcher, const struct new_code *new_code)
{
    enum { MAX_PASSES = 4 };
    struct split_functions known;

    split_functions_init(&known, matcher->map);
    for (int pass = 1;; pass++) {
        struct split_functions found;
        struct rewriter rewriter = {out, matcher, matcher->map, new_code, .callees = &found};

        split_functions_init(&found, matcher->map);
        transfer_profile(&rewriter, &known);

        bool finalized = found.unusual == known.unusual;

        split_functions_deinit(&known);
        known = found;
        if (finalized || pass == MAX_PASSES)
            break;
        profile_deinit(out);
    }
    split_functions_deinit(&known);
    profile_finalize(out);
}
