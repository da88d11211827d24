#include "common/profile/noise.h"

#include "common/base/table.h"

#include <math.h>

static const double acceptable_share = 0.02;
/* A loop can give large counts from a handful of samples, which still say little of the run. */
static const double fewest_samples = 1000;
/* A timer sample tells of one basic block, which has about this many lines. */
static const double lines_per_timer_sample = 3;

struct pooled_line {
    struct {
        const struct name *function;
        struct location location;
    } key;
    double count;
};

/* By function, since contexts and inlinees that are too thin get merged anyway. */
static struct table pool_lines(const struct profile *profile)
{
    struct table pool = TABLE_OF(struct pooled_line);

    ARRAY_EACH(function_samples, &profile->all_samples)
        ARRAY_EACH(line, &(*function_samples)->lines) {
            if (!line->count)
                continue;
            struct pooled_line *pooled = table_insert(
                &pool, &(struct pooled_line){.key = {(*function_samples)->name, line->location}});
            pooled->count += (double)line->count;
        }
    return pool;
}

/* A Poisson count n is off by sqrt(2n / pi) on average, and each misplaced count shows twice. */
struct noise profile_noise(const struct profile *profile, uint64_t samples)
{
    struct table pool = pool_lines(profile);
    double total = 0, error = 0;

    TABLE_EACH(struct pooled_line, line, &pool) {
        total += line->count;
        error += sqrt(line->count / (2 * M_PI));
    }
    table_deinit(&pool);
    double share = total > 0 ? error / total : 1;
    /* Inferred counts have a scale of their own. */
    if (profile->flags & PROFILE_INFERRED && samples && total > 0)
        share *= sqrt(total / ((double)samples * lines_per_timer_sample));
    double longer = pow(share / acceptable_share, 2);
    return (struct noise){MIN(share, 1),
                          samples ? MAX(longer, fewest_samples / (double)samples) : longer};
}

char *noise_advice(struct noise noise, uint64_t samples)
{
    if (noise.longer <= 1)
        return NULL;
    double step = pow(10, floor(log10(noise.longer)));
    double times = ceil(noise.longer / step) * step;
    if (!samples)
        return xasprintf("too few samples for a steady profile: record about %.0f times as long",
                         times);
    return xasprintf("too few samples (%ju) for a steady profile: record about %.0f times as long",
                     (uintmax_t)samples, times);
}
