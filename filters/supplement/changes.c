#include "filters/supplement/changes.h"

#include "common/instrprof/sample_totals.h"

/* A scaled function's largest counter becomes this many times the threshold. */
enum { MARGIN = 3 };

struct function_versions {
    struct instrprof_function *last;
    size_t count;
    uint64_t largest;
};

static void default_to(uint64_t *threshold, const struct summary *summary, uint32_t cutoff)
{
    if (!*threshold)
        *threshold = summary_threshold(summary, cutoff);
}

static void derive_thresholds(struct supplement_thresholds *thresholds,
                              const struct instrprof *instrprof, const struct profile *samples)
{
    struct summary counted = instrprof_summarize(instrprof, INSTRPROF_ALL).counts;
    struct summary sampled = profile_summarize(samples);

    default_to(&thresholds->instrprof_hot, &counted, SUMMARY_HOT_CUTOFF);
    default_to(&thresholds->instrprof_cold, &counted, SUMMARY_COLD_CUTOFF);
    default_to(&thresholds->sample_hot, &sampled, SUMMARY_HOT_CUTOFF);
    default_to(&thresholds->sample_cold, &sampled, SUMMARY_COLD_CUTOFF);
}

/* Rounds down, as llvm-profdata does. */
static uint64_t scale_count(uint64_t count, uint64_t numerator, uint64_t denominator)
{
    unsigned __int128 scaled = (unsigned __int128)count * numerator / denominator;

    return (uint64_t)MIN(scaled, INSTRPROF_MAX_COUNT);
}

static void scale(struct instrprof_function *function, uint64_t from, uint64_t to)
{
    for (size_t i = 0; i < function->counter_count; i++)
        function->counters[i] = scale_count(function->counters[i], to, from);
    ARRAY_EACH(value, &function->values)
        value->count = scale_count(value->count, to, from);
}

/* False if there is nothing to raise. */
static bool raise_function(struct instrprof_function *function,
                           const struct supplement_thresholds *thresholds, struct change *change)
{
    uint64_t threshold =
        change->heat == HOTNESS_HOT ? thresholds->instrprof_hot : thresholds->instrprof_cold;
    uint64_t goal = scale_count(threshold, MARGIN, 1);

    change->counters = function->counter_count;
    for (size_t i = 0; i < function->counter_count; i++)
        change->zeros += !function->counters[i];
    if (change->counters < thresholds->min_counters) {
        change->action = ACTION_TOO_SMALL;
    } else if (!change->old_largest ||
               (double)change->zeros / change->counters > thresholds->zero_share) {
        change->action = ACTION_MARKED;
        function->mark = (uint8_t)change->heat;
    } else if (goal > change->old_largest) {
        change->action = ACTION_SCALED;
        change->new_largest = goal;
        scale(function, change->old_largest, goal);
    } else {
        return false;
    }
    return true;
}

/* False if the function needs no change. */
static bool decide(const struct function_versions *versions, const struct sample_totals *folded,
                   const struct supplement_thresholds *thresholds, struct change *change)
{
    if (!change->sample_count || change->sample_count < thresholds->sample_cold ||
        versions->largest > thresholds->instrprof_cold)
        return false;
    if (versions->count == 1)
        return !versions->last->mark && raise_function(versions->last, thresholds, change);
    change->action = versions->count ? ACTION_SEVERAL_VERSIONS : ACTION_AMBIGUOUS;
    return versions->count || folded->ambiguous;
}

static int most_sampled_first(const void *left, const void *right)
{
    const struct change *a = left, *b = right;

    return a->sample_count != b->sample_count ? COMPARE(b->sample_count, a->sample_count)
                                              : name_compare(a->name, b->name);
}

struct changes supplement_profile(struct instrprof *instrprof, const struct profile *samples,
                                  struct supplement_thresholds *thresholds)
{
    const struct keys *keys = instrprof->keys;
    struct function_versions *versions = xcalloc(keys->names.count, sizeof *versions);
    struct sample_totals *folded = xcalloc(keys->names.count, sizeof *folded);
    struct changes changes = {0};

    derive_thresholds(thresholds, instrprof, samples);
    ARRAY_EACH(function, &instrprof->functions) {
        struct function_versions *of_name = &versions[function->name->id];

        of_name->last = function;
        of_name->largest = MAX(of_name->largest, instrprof_largest_counter(function));
        /* Samples cannot tell which of several versions they are of. */
        folded[function->name->id].instrumented = ++of_name->count == 1;
    }
    total_samples_by_function(samples, folded);
    for (size_t id = 0; id < keys->names.count; id++) {
        uint64_t count = MAX(folded[id].entries, folded[id].largest);
        struct change change = {keys->names.items[id],
                                .heat =
                                    count >= thresholds->sample_hot ? HOTNESS_HOT : HOTNESS_WARM,
                                .sample_count = count, .old_largest = versions[id].largest};

        changes.matched += versions[id].count && count;
        if (decide(&versions[id], &folded[id], thresholds, &change))
            array_push(&changes.list, change);
    }
    array_sort(&changes.list, most_sampled_first);
    free(versions);
    free(folded);
    return changes;
}
