#include "common/instr/fold.h"

#include "common/base/count.h"
#include "common/instr/statics.h"

struct folder {
    const struct profile *samples;
    struct folded *by_name;
    struct name_matcher matcher;
    struct match {
        bool known;
        struct folded *function;
    } *matches; /* By the sampled name's id. */
};

/* NULL if it is not instrumented. */
static struct folded *function_of(struct folder *folder, const struct name *sampled)
{
    struct folded *own = &folder->by_name[sampled->id];
    struct match *match = &folder->matches[sampled->id];

    if (own->instrumented)
        return own;
    if (!match->known) {
        const struct name *name = name_matcher_find(&folder->matcher, sampled, &own->ambiguous);

        *match = (struct match){true, name ? &folder->by_name[name->id] : NULL};
    }
    return match->function;
}

static void fold_body(struct folder *folder, const struct body *body, struct folded *around,
                      bool is_copy)
{
    struct folded *function = function_of(folder, body->name);
    bool head_is_exact = folder->samples->flags & PROFILE_CONTEXTS && body->head;

    if (function)
        function->entries =
            count_add(function->entries, head_is_exact ? body->head : body_entry_estimate(body));
    else
        function = around;
    ARRAY_EACH(line, &body->lines) {
        function->largest = MAX(function->largest, line->count);
        function->samples = count_add(function->samples, is_copy ? 0 : line->count);
    }
    ARRAY_EACH(inlinee, &body->inlinees)
        fold_body(folder, *inlinee, function,
                  is_copy || (*inlinee)->attributes & ATTRIBUTE_COPIED_TO_BASE);
}

void fold_samples(const struct profile *samples, struct folded *by_name)
{
    const struct keys *keys = samples->keys;
    struct folder folder = {samples, by_name,
                            .matches = xcalloc(keys->names.count, sizeof *folder.matches)};

    name_matcher_init(&folder.matcher, samples);
    ARRAY_EACH(name, &keys->names)
        if (by_name[(*name)->id].instrumented)
            name_matcher_add(&folder.matcher, *name);
    ARRAY_EACH(body, &samples->functions)
        fold_body(&folder, *body, &by_name[(*body)->name->id], false);
    name_matcher_deinit(&folder.matcher);
    free(folder.matches);
}
