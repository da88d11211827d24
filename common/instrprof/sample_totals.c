#include "common/instrprof/sample_totals.h"

#include "common/base/count.h"
#include "common/instrprof/static_names.h"

struct sample_totaler {
    const struct profile *samples;
    struct sample_totals *by_name;
    struct name_matcher matcher;
    struct match {
        bool known;
        struct sample_totals *function;
    } *matches; /* By the sampled name's id. */
};

/* NULL if it is not instrumented. */
static struct sample_totals *function_of(struct sample_totaler *folder, const struct name *sampled)
{
    struct sample_totals *own = &folder->by_name[sampled->id];
    struct match *match = &folder->matches[sampled->id];

    if (own->instrumented)
        return own;
    if (!match->known) {
        const struct name *name = name_matcher_find(&folder->matcher, sampled, &own->ambiguous);

        *match = (struct match){true, name ? &folder->by_name[name->id] : NULL};
    }
    return match->function;
}

static void fold_samples(struct sample_totaler *folder,
                         const struct function_samples *function_samples,
                         struct sample_totals *around, bool is_copy)
{
    struct sample_totals *function = function_of(folder, function_samples->name);
    bool head_is_exact = folder->samples->flags & PROFILE_CONTEXTS && function_samples->head;

    if (function)
        function->entries = count_add(
            function->entries, head_is_exact ? function_samples->head
                                             : function_samples_entry_estimate(function_samples));
    else
        function = around;
    ARRAY_EACH(line, &function_samples->lines) {
        function->largest = MAX(function->largest, line->count);
        function->samples = count_add(function->samples, is_copy ? 0 : line->count);
    }
    ARRAY_EACH(inlinee, &function_samples->inlinees)
        fold_samples(folder, *inlinee, function,
                     is_copy || (*inlinee)->attributes & ATTRIBUTE_COPIED_TO_BASE);
}

void total_samples_by_function(const struct profile *samples, struct sample_totals *by_name)
{
    const struct keys *keys = samples->keys;
    struct sample_totaler folder = {samples, by_name,
                                    .matches = xcalloc(keys->names.count, sizeof *folder.matches)};

    name_matcher_init(&folder.matcher, samples);
    ARRAY_EACH(name, &keys->names)
        if (by_name[(*name)->id].instrumented)
            name_matcher_add(&folder.matcher, *name);
    ARRAY_EACH(function_samples, &samples->functions)
        fold_samples(&folder, *function_samples, &by_name[(*function_samples)->name->id], false);
    name_matcher_deinit(&folder.matcher);
    free(folder.matches);
}
