#include "common/profile/noise.h"

#include <math.h>

/* Profiles this steady speed programs up as much as exact ones. */
static const double ACCEPTABLE_SHARE = 0.05;
/* A loop can give large counts from a handful of samples, which still say little of the run. */
static const double FEWEST_SAMPLES = 1000, FEWEST_BURSTS = 50;
/* Inference spreads each timer sample over about this many lines. It also gives lines without
 * samples much the same count each time, so that no more than this part of a count is misplaced.
 * Both were fitted to tests/bench/verdict.py. */
static const double LINES_PER_TIMER_SAMPLE = 6, MOST_INFERRED_ERROR = 0.4;

static double sum_of_counts(struct line_pool *pool)
{
    double sum = 0;

    ARRAY_EACH(name, &pool->profile->keys->names)
        sum += line_list_sum(line_pool_of(pool, *name));
    return sum;
}

/* Two Poisson counts around n lie 2 sqrt(n / pi) apart, and each misplaced count shows twice.
 * Lines are pooled by function, since contexts and inlinees that are too thin get merged anyway. */
static double independent_error(struct line_pool *pool, struct sampling_summary sampling,
                                double total)
{
    bool inferred = pool->profile->flags & PROFILE_INFERRED && sampling.independent_samples > 0;
    /* By how much one independent event raises the counts. Inferred ones have their own scale. */
    double step = inferred ? total * sampling.independent_share /
                                 (sampling.independent_samples * LINES_PER_TIMER_SAMPLE)
                           : sampling.independent_weight;
    double error = 0;

    ARRAY_EACH(name, &pool->profile->keys->names) {
        struct line_list lines = line_pool_of(pool, *name);

        for (size_t i = 0; i < lines.count; i++) {
            double count = (double)lines.items[i].count;
            double apart = sqrt(count * step * sampling.independent_share / M_PI);

            error += inferred ? MIN(apart, MOST_INFERRED_ERROR * count) : apart;
        }
    }
    return total > 0 ? error / total : 1;
}

struct noise line_pool_noise(struct line_pool *pool, const struct sampling *sampling)
{
    struct sampling_summary summary = sampling_summarize(sampling);
    double counts = sum_of_counts(pool);
    double share = hypot(independent_error(pool, summary, counts), summary.burst_error);
    double longer = pow(share / ACCEPTABLE_SHARE, 2);

    if (summary.known)
        longer = MAX(longer, FEWEST_SAMPLES / summary.samples);
    if (summary.bursts > 0 && summary.independent_share < 0.5)
        longer = MAX(longer, FEWEST_BURSTS / summary.bursts);
    return (struct noise){MIN(share, 1), longer, summary, counts};
}

struct noise profile_noise(const struct profile *profile, const struct sampling *sampling)
{
    struct line_pool pool;

    line_pool_init(&pool, profile);
    struct noise noise = line_pool_noise(&pool, sampling);
    line_pool_deinit(&pool);
    return noise;
}

char *noise_advice(struct noise noise)
{
    if (noise.longer <= 1 + 1e-9)
        return NULL;
    double step = pow(10, floor(log10(noise.longer)));
    double times = ceil(noise.longer / step - 1e-9) * step;
    if (!noise.sampling.known)
        return xasprintf("too few samples for a steady profile: record at least %.0f times as long",
                         times);
    return xasprintf("too few samples (%.0f) for a steady profile: record about %.0f times as long",
                     noise.sampling.samples, times);
}

char *noise_description(struct noise noise)
{
    if (!noise.sampling.known)
        return xstrdup("the input does not say how many samples it rests on; for a full verdict, "
                       "keep the profile as a stream, with profpipe -f stream");
    if (noise.sampling.bursts > 0)
        return xasprintf("with %.0f bursts, chance misplaces about %.1f%% of the counts",
                         noise.sampling.bursts, 100 * noise.share);
    return xasprintf("chance misplaces about %.1f%% of the counts", 100 * noise.share);
}
