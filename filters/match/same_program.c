#include "filters/match/same_program.h"

#include "common/base/count.h"
#include "filters/match/weights.h"

/* The share of samples that must be in functions of a similar name, or else of a similar shape. */
static const double LEAST_BY_NAME = 0.05, LEAST_BY_SHAPE = 0.5, GOOD_FIT = 0.6;
/* This many intact functions are no accident, however few samples they have. */
enum { CONVINCING_FUNCTIONS = 10 };

struct program_evidence {
    uint64_t all, by_name, by_shape;
    size_t intact;
};

/* Any two programs have main and the C++ library in common. */
static void add_function(struct program_evidence *evidence, struct function_map *map,
                         const struct function_staleness *function)
{
    const struct function_match *match = function->match;

    if (!match_holds(match) || function_map_name_parts(map, function->key)->standard)
        return;

    uint64_t samples = MAX(match->old->samples, 1);
    double similarity = name_similarity(function_map_name_parts(map, function->key),
                                        function_map_name_parts(map, match->name));

    if (similarity >= SAME_BASE_NAME && !text_is(name_text(match->name), "main"))
        evidence->by_name = count_add(evidence->by_name, samples);
    if (fit_share(match->locations.fit) >= GOOD_FIT)
        evidence->by_shape = count_add(evidence->by_shape, samples);
    evidence->intact += function_is_fresh(function);
}

void require_same_program(struct function_map *map, const struct staleness *staleness)
{
    struct program_evidence evidence = {0};

    if (!map->profiled.count ||
        (staleness->all.items && !staleness->stale.items && !staleness->foreign.items))
        return;
    ARRAY_EACH(entry, &map->profiled)
        if ((*entry)->missing_reason != MISSING_FOREIGN &&
            !function_map_name_parts(map, (*entry)->name)->standard)
            evidence.all = count_add(evidence.all, entry_samples(*entry));
    TABLE_EACH(struct function_staleness, function, &staleness->functions)
        add_function(&evidence, map, function);
    if (evidence.intact < CONVINCING_FUNCTIONS &&
        count_share(evidence.by_name, MAX(evidence.all, 1)) < LEAST_BY_NAME &&
        count_share(evidence.by_shape, MAX(evidence.all, 1)) < LEAST_BY_SHAPE)
        fail(
            "%s: the profile is of another program: hardly any of its functions are in this binary",
            map->new.binary->path);
}
