#include "filters/match/pairing.h"

#include "common/base/count.h"
#include "common/base/progress.h"
#include "filters/match/absences.h"
#include "filters/match/freshness.h"

static const double LEAST_FIT = 0.25, CONVINCING_SHORTFALL = 15, LEAST_PROBES_PLACED = 0.5;

struct cached_pairing {
    struct {
        const struct outline *old;
        const struct name *successor;
    } key;
    struct pairing *pairing;
};

static bool has_moved(const struct pairing *pairing)
{
    for (size_t i = 0; i < pairing->old->sites.count; i++) {
        struct destination to = pairing->placement.destinations[i];

        if (!to.known || !location_equal(to.location, pairing->old->sites.items[i].location))
            return true;
    }
    return false;
}

static double share_placed(const struct pairing *pairing)
{
    uint64_t placed = 0, all = 0;

    for (size_t i = 0; i < pairing->old->sites.count; i++) {
        uint64_t weight = count_add(pairing->old->sites.items[i].count, 1);

        all = count_add(all, weight);
        placed = count_add(placed, pairing->placement.destinations[i].known ? weight : 0);
    }
    return count_share(placed, all);
}

/* A small function cannot offer much evidence either way, and gets the benefit of the doubt. */
static bool is_beyond_repair(struct fit fit)
{
    return fit_share(fit) < LEAST_FIT && fit.best_evidence - fit.evidence > CONVINCING_SHORTFALL;
}

static enum verdict place(struct pairing *pairing, struct roster *roster, const struct outline *new)
{
    const struct outline *old = pairing->old;
    bool mismatched = old->checksum != pairing->checksum;

    if (!new || is_unmoved(roster, old, new)) {
        placement_init_unmoved(&pairing->placement, old);
        if (mismatched)
            return VERDICT_BEYOND_REPAIR;
    } else {
        placement_init(&pairing->placement, roster, old, new);
        if (is_beyond_repair(pairing->placement.fit))
            return VERDICT_BEYOND_REPAIR;
    }
    pairing->fates = place_calls(roster, old, new, &pairing->placement, mismatched);
    if (mismatched && share_placed(pairing) < LEAST_PROBES_PLACED)
        return VERDICT_BEYOND_REPAIR;
    return mismatched || has_moved(pairing) ? VERDICT_REPAIRED : VERDICT_UNMOVED;
}

static void pairing_init(struct pairing *pairing, struct roster *roster, const struct outline *old,
                         const struct name *successor)
{
    *pairing = (struct pairing){.old = old, .name = successor};
    if (!successor) {
        bool gone = roster_entry(roster, old->name)->absence == ABSENCE_GONE;

        pairing->verdict = gone ? VERDICT_GONE : VERDICT_FOREIGN;
        return;
    }

    const struct outline *new = outline_to_compare(roster, old, successor);

    /* The descriptor of a function that was compiled elsewhere may be missing. */
    pairing->checksum = catalogue_listing(&roster->new, successor)->outline.checksum;
    if (!pairing->checksum || !old->checksum)
        pairing->checksum = old->checksum;
    pairing->verdict = place(pairing, roster, new);
    if (pairing->verdict == VERDICT_REPAIRED)
        new_sites_init(&pairing->new_sites, old,
                       catalogue_outline_with_flow(&roster->new, successor), &pairing->placement);
}

static const struct pairing *pair(struct pairings *pairings, const struct outline *old,
                                  const struct name *successor)
{
    struct cached_pairing *cached =
        table_insert(&pairings->table, &(struct cached_pairing){.key = {old, successor}});

    if (!cached->pairing) {
        cached->pairing = xmalloc(sizeof *cached->pairing);
        pairing_init(cached->pairing, pairings->roster, old, successor);
    }
    return cached->pairing;
}

/* A missing callee is gone if its caller no longer has a call that could reach another binary. */
static void mark_dropped_callees(struct roster *roster, const struct pairing *pairing)
{
    for (size_t i = 0; i < pairing->old->calls.count; i++)
        if (!pairing_holds(pairing) || !pairing->fates[i].callee)
            mark_gone(roster, pairing->old->calls.items[i].callee);
}

void pairings_init(struct pairings *pairings, struct roster *roster)
{
    struct progress progress;

    *pairings = (struct pairings){roster, TABLE_OF(struct cached_pairing)};
    progress_start(&progress, "functions", roster->profiled.count);
    ARRAY_EACH(entry, &roster->profiled) {
        const struct name *successor = roster_successor(roster, (*entry)->name);

        ARRAY_EACH(version, &(*entry)->versions)
            if (successor)
                mark_dropped_callees(roster, pair(pairings, *version, successor));
        progress_update(&progress, (uint64_t)(entry - roster->profiled.items));
    }
    progress_finish(&progress);
    mark_gone_roots(roster);
}

void pairings_deinit(struct pairings *pairings)
{
    TABLE_EACH(struct cached_pairing, cached, &pairings->table) {
        placement_deinit(&cached->pairing->placement);
        new_sites_deinit(&cached->pairing->new_sites);
        free(cached->pairing->fates);
        free(cached->pairing);
    }
    table_deinit(&pairings->table);
}

const struct pairing *pairing_for(struct pairings *pairings, const struct name *name,
                                  uint64_t checksum, const struct name *successor)
{
    struct roster *roster = pairings->roster;
    const struct name *own = roster_name(roster, name);

    if (!successor || !catalogue_defines(&roster->new, successor))
        successor = roster_successor(roster, own);
    return pair(pairings, roster_version(roster, own, checksum), successor);
}

/* Flow-sensitive bits stay with the location that they refine. */
static struct location with_later_bits(const struct roster *roster, struct location new,
                                       struct location old)
{
    new.discriminator |= old.discriminator & ~roster->notation.discriminator_mask;
    return new;
}

struct destination pairing_site(const struct pairings *pairings, const struct pairing *pairing,
                                struct location location)
{
    const struct outline *old = pairing->old;

    if (!pairing_holds(pairing))
        return (struct destination){location, pairing->verdict == VERDICT_FOREIGN};

    const struct site *site = outline_site(old, roster_location(pairings->roster, location));
    struct destination to = pairing->placement.destinations[site - old->sites.items];

    to.location = with_later_bits(pairings->roster, to.location, location);
    return to;
}

struct call_fate pairing_call(const struct pairings *pairings, const struct pairing *pairing,
                              struct location location, const struct name *callee)
{
    struct roster *roster = pairings->roster;
    const struct name *own = roster_name(roster, callee);
    struct call_fate fate = {location, NULL};

    if (pairing->verdict == VERDICT_FOREIGN) {
        const struct name *successor = roster_successor(roster, own);

        return (struct call_fate){location, successor ? successor : own};
    }
    if (pairing_holds(pairing)) {
        const struct call *call =
            outline_call(pairing->old, roster_location(roster, location), own);

        fate = pairing->fates[call - pairing->old->calls.items];
        fate.location = with_later_bits(roster, fate.location, location);
    }
    if (fate.callee && roster_entry(roster, fate.callee)->absence == ABSENCE_GONE)
        fate.callee = NULL;
    return fate;
}
