#include "filters/match/rewrite.h"

#include "filters/match/frames.h"
#include "filters/match/heirs.h"
#include "filters/match/shares.h"

struct portion {
    uint64_t part, whole;
};

struct rewriter {
    struct profile *out;
    struct pairings *pairings;
    struct roster *roster;
    struct heirs *callees;  /* Where calls go in the profile that is being written. */
    struct portion portion; /* Of the top-level function profile at hand. */
};

/* One function profile on its way into the new profile. */
struct transfer {
    const struct function_samples *from;
    const struct pairing *pairing;
    struct function_samples *into;
    struct outline placed; /* For a repaired function profile: its counts at their new locations. */
    uint64_t lines;        /* The sum of the line counts that `into` has got. */
    uint64_t total;        /* Of `from`, as its inlinees change. */
};

static uint64_t transfer_samples(struct rewriter *rewriter, const struct function_samples *from,
                                 const struct pairing *pairing, struct function_samples *into);

static const struct name *name_for(struct rewriter *rewriter, const struct name *name)
{
    return roster_name_for_profile(rewriter->roster, name);
}

static uint64_t scaled(const struct rewriter *rewriter, uint64_t count)
{
    return count_scale(count, rewriter->portion.part, rewriter->portion.whole);
}

static void add_target(struct rewriter *rewriter, struct transfer *transfer,
                       struct location location, const struct name *callee, uint64_t count)
{
    function_samples_add_target(transfer->into, location, name_for(rewriter, callee),
                                scaled(rewriter, count));
}

static void note_placed(struct transfer *transfer, struct location location, uint64_t count)
{
    if (transfer->pairing->new_sites.sites.count)
        outline_add_site(&transfer->placed, (struct site){.location = location, .count = count});
}

static void add_line(struct rewriter *rewriter, struct transfer *transfer, struct location location,
                     uint64_t count)
{
    function_samples_add_line(transfer->into, location, scaled(rewriter, count));
    transfer->lines = count_add(transfer->lines, count);
}

static void transfer_lines(struct rewriter *rewriter, struct transfer *transfer)
{
    ARRAY_EACH(line, &transfer->from->lines) {
        struct destination to = pairing_site(rewriter->pairings, transfer->pairing, line->location);

        if (to.known) {
            add_line(rewriter, transfer, to.location, line->count);
            note_placed(transfer, to.location, line->count);
        }
    }
}

static void transfer_targets(struct rewriter *rewriter, struct transfer *transfer)
{
    ARRAY_EACH(target, &transfer->from->targets) {
        struct call_fate fate =
            pairing_call(rewriter->pairings, transfer->pairing, target->location, target->name);
        struct destination to =
            pairing_site(rewriter->pairings, transfer->pairing, target->location);

        if (!fate.callee)
            continue;
        add_target(rewriter, transfer, fate.location, fate.callee, target->count);
        heirs_add_calls(rewriter->callees, target->name, fate.callee,
                        scaled(rewriter, target->count));
        /* A call that left its line behind must not look cold. */
        if (!to.known || !location_equal(to.location, fate.location))
            add_line(rewriter, transfer, fate.location, target->count);
    }
    ARRAY_EACH(vtable, &transfer->from->vtables) {
        struct destination to =
            pairing_site(rewriter->pairings, transfer->pairing, vtable->location);

        if (to.known)
            function_samples_add_vtable(transfer->into, to.location, vtable->name,
                                        scaled(rewriter, vtable->count));
    }
}

/* Makes an inlinee whose call has no place a function of its own, or else its inlinees. */
static void promote(struct rewriter *rewriter, const struct function_samples *samples)
{
    const struct pairing *pairing =
        pairing_for(rewriter->pairings, samples->name, samples->checksum, NULL);

    if (!samples->total || samples->attributes & ATTRIBUTE_COPIED_TO_BASE)
        return;
    if (!pairing_holds(pairing)) {
        ARRAY_EACH(inlinee, &samples->inlinees)
            promote(rewriter, *inlinee);
        return;
    }

    struct function_samples *into =
        profile_function(rewriter->out, NULL, name_for(rewriter, pairing->name), pairing->checksum);

    transfer_samples(rewriter, samples, pairing, into);
    into->head = count_add(into->head, scaled(rewriter, function_samples_entries(samples)));
}

/* The place of a promoted inlinee was still reached as often as it was entered. */
static void leave_call_behind(struct rewriter *rewriter, struct transfer *transfer,
                              const struct function_samples *inlinee, struct call_fate fate)
{
    struct destination to = pairing_site(rewriter->pairings, transfer->pairing, inlinee->site);

    if (fate.callee) {
        to = (struct destination){fate.location, true};
        if (function_samples_entries(inlinee))
            add_target(rewriter, transfer, to.location, fate.callee,
                       function_samples_entries(inlinee));
    }
    if (to.known && !function_samples_find_line(transfer->from, inlinee->site))
        add_line(rewriter, transfer, to.location, function_samples_entries(inlinee));
}

/* Without a pairing that gives a new name, it keeps the old one. */
static struct function_samples *inlinee_like(struct rewriter *rewriter,
                                             struct function_samples *parent, struct location site,
                                             const struct function_samples *old,
                                             const struct pairing *pairing)
{
    struct function_samples *samples =
        pairing && pairing->name
            ? profile_inlinee(rewriter->out, parent, site, name_for(rewriter, pairing->name),
                              pairing->checksum)
            : profile_inlinee(rewriter->out, parent, site, old->name, old->checksum);

    samples->head = count_add(samples->head, scaled(rewriter, old->head));
    samples->attributes |= old->attributes;
    return samples;
}

static void transfer_inlinee(struct rewriter *rewriter, struct transfer *transfer,
                             const struct function_samples *inlinee)
{
    struct call_fate fate =
        pairing_call(rewriter->pairings, transfer->pairing, inlinee->site, inlinee->name);
    const struct pairing *pairing =
        pairing_for(rewriter->pairings, inlinee->name, inlinee->checksum, fate.callee);
    uint64_t kept = 0;

    if (fate.callee && (pairing_holds(pairing) || pairing->verdict == VERDICT_FOREIGN)) {
        kept = transfer_samples(
            rewriter, inlinee, pairing,
            inlinee_like(rewriter, transfer->into, fate.location, inlinee, pairing));
        if (!function_samples_find_line(transfer->from, inlinee->site))
            note_placed(transfer, fate.location, function_samples_entries(inlinee));
    } else {
        promote(rewriter, inlinee);
        leave_call_behind(rewriter, transfer, inlinee, fate);
    }
    if (kept != inlinee->total)
        transfer->total = count_add(count_subtract(transfer->total, inlinee->total), kept);
}

static void count_new_sites(struct rewriter *rewriter, struct transfer *transfer)
{
    outline_settle(&transfer->placed);
    ARRAY_EACH(site, &transfer->pairing->new_sites.sites) {
        uint64_t count;

        if (outline_site(&transfer->placed, site->location) ||
            !new_site_count(site, &transfer->placed, &count))
            continue;
        add_line(rewriter, transfer, site->location, count);
        if (count && site->callee && rewriter->roster->has_targets)
            add_target(rewriter, transfer, site->location, site->callee, count);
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
                                 const struct pairing *pairing, struct function_samples *into)
{
    struct transfer transfer = {from, pairing, into, .total = from->total};
    struct shares shares = shares_of(from);

    if (pairing->verdict == VERDICT_FOREIGN) {
        copy_foreign(rewriter, from, into);
        return from->total;
    }
    transfer_lines(rewriter, &transfer);
    transfer_targets(rewriter, &transfer);
    ARRAY_EACH(inlinee, &from->inlinees)
        transfer_inlinee(rewriter, &transfer, *inlinee);
    count_new_sites(rewriter, &transfer);
    outline_deinit(&transfer.placed);
    transfer.total = count_add(count_subtract(transfer.total, share_of(shares, shares.lines)),
                               share_of(shares, transfer.lines));
    function_samples_add_total(into, scaled(rewriter, transfer.total));
    return transfer.total;
}

static void transfer_function(struct rewriter *rewriter, const struct function_samples *function,
                              struct arrival arrival)
{
    const struct pairing *pairing =
        pairing_for(rewriter->pairings, function->name, function->checksum, arrival.successor);
    bool foreign = pairing->verdict == VERDICT_FOREIGN;

    if (!foreign && !pairing_holds(pairing)) {
        ARRAY_EACH(inlinee, &function->inlinees)
            promote(rewriter, *inlinee);
        return;
    }

    struct function_samples *into =
        profile_function(rewriter->out, arrival.callers,
                         foreign ? function->name : name_for(rewriter, pairing->name),
                         foreign ? function->checksum : pairing->checksum);

    into->head = count_add(into->head, scaled(rewriter, function->head));
    /* What was decided about inlining holds only for the call that it was decided for. */
    if (arrival.callers || !function->callers)
        into->attributes |= function->attributes;
    transfer_samples(rewriter, function, pairing, into);
}

/* Compilers take a listed function without a profile for cold, so one that lost its profile must
 * leave the list. */
static void transfer_symbols(struct rewriter *rewriter)
{
    ARRAY_EACH(symbol, &rewriter->roster->profile->symbols) {
        const struct name *name = roster_name(rewriter->roster, *symbol);
        const struct pairing *pairing = roster_version(rewriter->roster, name, 0)
                                            ? pairing_for(rewriter->pairings, *symbol, 0, NULL)
                                            : NULL;

        if (!pairing || pairing->verdict == VERDICT_FOREIGN)
            array_push(&rewriter->out->symbols, *symbol);
        else if (pairing_holds(pairing) && pairing->name == name)
            array_push(&rewriter->out->symbols, *symbol);
        else if (pairing_holds(pairing) && pairing->name->text)
            array_push(&rewriter->out->symbols,
                       name_of(rewriter->out->keys, name_text(pairing->name)));
    }
}

/* Divides a function's own profile among its heirs, if it has several. */
static void transfer_to_heirs(struct rewriter *rewriter, const struct function_samples *function,
                              struct arrival arrival, const struct heirs *heirs)
{
    const struct estate *estate = function->callers ? NULL : heirs_of(heirs, function->name);

    rewriter->portion = (struct portion){1, 1};
    if (!estate) {
        transfer_function(rewriter, function, arrival);
        return;
    }
    ARRAY_EACH(heir, &estate->heirs) {
        rewriter->portion = (struct portion){heir->calls, estate->calls};
        transfer_function(rewriter, function, (struct arrival){.successor = heir->name});
    }
}

static void transfer_profile(struct rewriter *rewriter, const struct heirs *heirs)
{
    const struct profile *in = rewriter->roster->profile;
    struct frame_mapper frames;

    rewriter->out->flags = in->flags;
    frame_mapper_init(&frames, rewriter->pairings);
    ARRAY_EACH(function, &in->functions)
        transfer_to_heirs(rewriter, *function, frame_mapper_arrival(&frames, *function), heirs);
    frame_mapper_deinit(&frames);
    transfer_symbols(rewriter);
}

/* Only writing the callers tells a function's heirs, and dividing it may in turn divide its
 * callees. Most profiles have none, and take one pass. */
void rewrite_profile(struct profile *out, struct pairings *pairings)
{
    enum { MAX_PASSES = 4 };
    struct heirs known;

    heirs_init(&known, pairings->roster);
    for (int pass = 1;; pass++) {
        struct heirs found;
        struct rewriter rewriter = {out, pairings, pairings->roster, .callees = &found};

        heirs_init(&found, pairings->roster);
        transfer_profile(&rewriter, &known);

        bool settled = found.unusual == known.unusual;

        heirs_deinit(&known);
        known = found;
        if (settled || pass == MAX_PASSES)
            break;
        profile_deinit(out);
    }
    heirs_deinit(&known);
    profile_finalize(out);
}
