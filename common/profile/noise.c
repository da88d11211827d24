#include "common/profile/noise.h"

#include "common/base/table.h"

#include <math.h>

/* Profiles this steady speed programs up as much as exact ones. */
static const double ACCEPTABLE_SHARE = 0.05;
/* A loop can give large counts from a handful of samples, which still say little of the run. */
static const double FEWEST_SAMPLES = 1000, FEWEST_BURSTS = 50;
/* The error of inferred counts is as if each timer sample told of this many lines. */
static const double LINES_PER_TIMER_SAMPLE = 3;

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

/* Two Poisson counts around n lie 2 sqrt(n / pi) apart, and each misplaced count shows twice. */
static double independent_error(const struct profile *profile, struct sampling_summary sampling)
{
    struct table pool = pool_lines(profile);
    double total = 0, error = 0;

    TABLE_EACH(struct pooled_line, line, &pool) {
        total += line->count;
        error += sqrt(line->count / M_PI);
    }
    table_deinit(&pool);
    if (total <= 0)
        return 1;
    /* By how much one independent event has raised the counts. Inferred ones have their own scale.
     */
    double step = sampling.independent_weight;
    if (profile->flags & PROFILE_INFERRED && sampling.independent_samples > 0)
        step = total * sampling.independent_share /
               (sampling.independent_samples * LINES_PER_TIMER_SAMPLE);
    return error / total * sqrt(step * sampling.independent_share);
}

struct noise profile_noise(const struct profile *profile, const struct sampling *sampling)
{
    struct sampling_summary summary = sampling_summarize(sampling);
    double share = hypot(independent_error(profile, summary), summary.burst_error);
    double longer = pow(share / ACCEPTABLE_SHARE, 2);

    if (summary.known)
        longer = MAX(longer, FEWEST_SAMPLES / summary.samples);
    if (summary.bursts > 0 && summary.independent_share < 0.5)
        longer = MAX(longer, FEWEST_BURSTS / summary.bursts);
    return (struct noise){MIN(share, 1), longer, summary};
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
