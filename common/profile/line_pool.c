#include "common/profile/line_pool.h"

static void add_instance(struct line_pool *pool, const struct function_samples *samples)
{
    pool->next[samples->id] = pool->first[samples->name->id];
    pool->first[samples->name->id] = samples;
    /* A copied inlinee's counts are in its base profile already. */
    ARRAY_EACH(inlinee, &samples->inlinees)
        if (!((*inlinee)->attributes & ATTRIBUTE_COPIED_TO_BASE))
            add_instance(pool, *inlinee);
}

void line_pool_init(struct line_pool *pool, const struct profile *profile)
{
    *pool = (struct line_pool){profile,
                               .first = xcalloc(profile->keys->names.count, sizeof *pool->first),
                               .next = xcalloc(profile->all_samples.count, sizeof *pool->next)};
    ARRAY_EACH(function, &profile->functions)
        add_instance(pool, *function);
}

void line_pool_deinit(struct line_pool *pool)
{
    free((void *)pool->first);
    free((void *)pool->next);
    array_deinit(&pool->pooled.lines);
}

struct line_list line_pool_of(struct line_pool *pool, const struct name *name)
{
    struct function_samples *pooled = &pool->pooled;

    pooled->lines.count = 0;
    for (const struct function_samples *samples = pool->first[name->id]; samples;
         samples = pool->next[samples->id]) {
        ARRAY_EACH(line, &samples->lines)
            function_samples_add_line(pooled, line->location, line->count);
        ARRAY_EACH(inlinee, &samples->inlinees)
            function_samples_add_line(pooled, (*inlinee)->site, function_samples_entries(*inlinee));
    }
    function_samples_finalize(pooled);
    return (struct line_list){pooled->lines.items, pooled->lines.count};
}

double line_list_sum(struct line_list lines)
{
    double sum = 0;

    for (size_t i = 0; i < lines.count; i++)
        sum += (double)lines.items[i].count;
    return sum;
}
