#include "filters/match/kinship.h"

#include "common/base/count.h"

static const double LEAST_SHARE = 0.05;
/* This many intact functions are no accident, however few samples they have. */
enum { CONVINCING_FUNCTIONS = 10 };

/* Any two programs have main and the C++ library in common. */
static bool is_distinctive(struct roster *roster, const struct function_staleness *function)
{
    const struct pairing *pairing = function->pairing;

    if (!pairing_holds(pairing) || roster_spelling(roster, pairing->name)->standard)
        return false;
    return !text_is(name_text(pairing->name), "main") || placement_fit(&pairing->placement) >= 0.6;
}

void require_kinship(struct roster *roster, const struct staleness *staleness)
{
    uint64_t fitting = 0, all = 0;
    size_t intact = 0;

    ARRAY_EACH(each, &roster->profiled)
        if ((*each)->absence != ABSENCE_FOREIGN &&
            !roster_spelling(roster, (*each)->name)->standard)
            all = count_add(all, entry_samples(*each));
    TABLE_EACH(struct function_staleness, function, &staleness->functions) {
        if (!is_distinctive(roster, function))
            continue;
        fitting = count_add(fitting, MAX(function->pairing->old->samples, 1));
        intact += !function_is_renamed(function) && !function->stale;
        if (intact == CONVINCING_FUNCTIONS)
            return;
    }
    if (roster->profiled.count && (!fitting || (double)fitting < LEAST_SHARE * (double)all))
        fail("%s: the profile is of another program: only %.1f%% of its samples fit this binary",
             roster->new.binary->path, 100 * count_share(fitting, all));
}
