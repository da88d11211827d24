#include "filters/emit/late_inlining.h"

#include "common/base/count.h"

/* Without a limit, the copies would grow with the square of the nesting. */
enum { DEEPEST_COPY = 16 };

/* The line of a call that was inlined has no instruction, and so no count. */
static void count_inlined_calls(struct function_samples *caller)
{
    ARRAY(struct line) calls = {0};

    ARRAY_EACH(inlinee, &caller->inlinees) {
        struct location site = (*inlinee)->site;
        uint64_t entries = function_samples_entry_estimate(*inlinee);
        struct line *line = function_samples_find_line(caller, site);

        if (!line && calls.count && location_equal(array_last(&calls).location, site))
            line = &array_last(&calls);
        if (line)
            line->count = MAX(line->count, entries);
        else
            array_push(&calls, (struct line){site, entries});
    }
    ARRAY_EACH(call, &calls)
        function_samples_add_line(caller, call->location, call->count);
    function_samples_finalize(caller);
    array_deinit(&calls);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_COPY. */
static void copy_samples(struct profile *profile, struct function_samples *into,
                         const struct function_samples *from)
{
    function_samples_add_counts(into, from);
    ARRAY_EACH(inlinee, &from->inlinees)
        if (into->nesting < DEEPEST_COPY)
            copy_samples(profile,
                         profile_inlinee(profile, into, (*inlinee)->site, (*inlinee)->name, 0),
                         *inlinee);
}

void allow_for_late_inlining(struct profile *profile)
{
    struct profile copies;

    profile_init(&copies, profile->keys);
    for (size_t i = profile->all_samples.count; i-- > 0;)
        count_inlined_calls(profile->all_samples.items[i]);
    ARRAY_EACH(samples, &profile->all_samples) {
        if (!(*samples)->parent)
            continue;

        struct function_samples *copy = profile_function(&copies, NULL, (*samples)->name, 0);

        copy_samples(&copies, copy, *samples);
        copy->head = count_add(copy->head, function_samples_entry_estimate(*samples));
    }
    ARRAY_EACH(copy, &copies.functions)
        profile_add_samples(profile, profile_function(profile, NULL, (*copy)->name, 0), *copy);
    profile_deinit(&copies);
    profile_finalize(profile);
}
