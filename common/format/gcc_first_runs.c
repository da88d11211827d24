/* GCC 16 lays functions out in the order of their first runs. Samples, which are mostly taken long
 * after the start, cannot show that order, but the calls can: a function first runs during its
 * caller, after the callees on earlier lines. */
#include "common/format/gcc.h"

struct first_run_search {
    const struct profile *profile;
    ARRAY(const struct function_samples *) pending; /* The next one is last. */
    uint64_t *first_runs, time;
};

/* Inlinees are pushed too, and stand for their own calls. */
static void push_callees(struct first_run_search *search, const struct function_samples *caller)
{
    size_t targets = caller->targets.count, inlinees = caller->inlinees.count;

    while (targets || inlinees) {
        const struct target *target = targets ? &caller->targets.items[targets - 1] : NULL;
        const struct function_samples *callee =
            inlinees ? caller->inlinees.items[inlinees - 1] : NULL;

        if (target && (!callee || location_compare(target->location, callee->site) > 0)) {
            callee = profile_find_function(search->profile, NULL, target->name, 0);
            targets--;
        } else {
            inlinees--;
        }
        if (callee)
            array_push(&search->pending, callee);
    }
}

static void search_from(struct first_run_search *search, const struct function_samples *root)
{
    for (array_push(&search->pending, root); search->pending.count;) {
        const struct function_samples *samples = search->pending.items[--search->pending.count];

        if (search->first_runs[samples->id])
            continue;
        if (!samples->parent)
            search->first_runs[samples->id] = ++search->time;
        push_callees(search, samples);
    }
}

uint64_t *gcc_first_runs(const struct profile *profile)
{
    struct first_run_search search = {
        profile, .first_runs = xcalloc(profile->all_samples.count, sizeof *search.first_runs)};
    bool *is_called = xcalloc(profile->keys->names.count, sizeof *is_called);

    ARRAY_EACH(samples, &profile->all_samples)
        ARRAY_EACH(target, &(*samples)->targets)
            is_called[target->name->id] = true;
    ARRAY_EACH(function, &profile->functions)
        if (text_is(name_text((*function)->name), "main"))
            search_from(&search, *function);
    for (int called = 0; called <= 1; called++)
        ARRAY_EACH(function, &profile->functions)
            if (is_called[(*function)->name->id] == called)
                search_from(&search, *function);
    free(is_called);
    array_deinit(&search.pending);
    return search.first_runs;
}
