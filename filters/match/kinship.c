#include "filters/match/kinship.h"

#include "common/base/count.h"

/* The share of samples that must be in functions of a similar name, or else of a similar shape. */
static const double LEAST_BY_NAME = 0.05, LEAST_BY_SHAPE = 0.5, GOOD_FIT = 0.6;
/* This many intact functions are no accident, however few samples they have. */
enum { CONVINCING_FUNCTIONS = 10 };

struct kinship {
    uint64_t all, by_name, by_shape;
    size_t intact;
};

/* Any two programs have main and the C++ library in common. */
static void add_function(struct kinship *kinship, struct roster *roster,
                         const struct function_staleness *function)
{
    const struct pairing *pairing = function->pairing;

    if (!pairing_holds(pairing) || roster_spelling(roster, function->key)->standard)
        return;

    uint64_t samples = MAX(pairing->old->samples, 1);
    double likeness = spelling_likeness(roster_spelling(roster, function->key),
                                        roster_spelling(roster, pairing->name));

    if (likeness >= SAME_BASE_NAME && !text_is(name_text(pairing->name), "main"))
        kinship->by_name = count_add(kinship->by_name, samples);
    if (fit_share(pairing->placement.fit) >= GOOD_FIT)
        kinship->by_shape = count_add(kinship->by_shape, samples);
    kinship->intact += function_is_fresh(function);
}

void require_kinship(struct roster *roster, const struct staleness *staleness)
{
    struct kinship kinship = {0};

    if (!roster->profiled.count ||
        (staleness->all.items && !staleness->stale.items && !staleness->foreign.items))
        return;
    ARRAY_EACH(entry, &roster->profiled)
        if ((*entry)->absence != ABSENCE_FOREIGN &&
            !roster_spelling(roster, (*entry)->name)->standard)
            kinship.all = count_add(kinship.all, entry_samples(*entry));
    TABLE_EACH(struct function_staleness, function, &staleness->functions)
        add_function(&kinship, roster, function);
    if (kinship.intact < CONVINCING_FUNCTIONS &&
        count_share(kinship.by_name, MAX(kinship.all, 1)) < LEAST_BY_NAME &&
        count_share(kinship.by_shape, MAX(kinship.all, 1)) < LEAST_BY_SHAPE)
        fail(
            "%s: the profile is of another program: hardly any of its functions are in this binary",
            roster->new.binary->path);
}
