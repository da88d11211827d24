#include "common/base/count.h"
#include "common/profile/noise.h"
#include "filters/explain/views.h"

#include <ctype.h>

static void add_sentence(struct buffer *out, const char *sentence)
{
    buffer_printf(out, "%c%s.\n", toupper((unsigned char)sentence[0]), sentence + 1);
}

static void judge_samples(struct buffer *out, const struct loaded_profile *loaded)
{
    struct noise noise = profile_noise(&loaded->profile, &loaded->sampling);
    char *advice = noise_advice(noise), *description = noise_description(noise);

    if (advice)
        add_sentence(out, advice);
    if (!advice && noise.sampling.known)
        buffer_printf(out, "Enough samples: %s.\n", description);
    else
        add_sentence(out, description);
    free(advice);
    free(description);
}

static bool lacks_discriminators(const struct profile *profile)
{
    enum { LINES_THAT_WOULD_SHOW_ONE = 200 };
    size_t lines = 0;

    ARRAY_EACH(samples, &profile->all_samples)
        ARRAY_EACH(line, &(*samples)->lines) {
            if (line->location.discriminator)
                return false;
            lines++;
        }
    return lines >= LINES_THAT_WOULD_SHOW_ONE && !(profile->flags & PROFILE_PROBES);
}

static bool has_hashed_names(const struct profile *profile)
{
    ARRAY_EACH(samples, &profile->all_samples)
        if (!(*samples)->name->text)
            return true;
    return false;
}

void write_verdict(struct buffer *out, const struct loaded_profile *loaded)
{
    const struct profile *profile = &loaded->profile;
    double elsewhere =
        count_share(loaded->other_samples, count_add(loaded->other_samples, loaded->symbolized));

    if (loaded->instrumented) {
        buffer_add_string(out, "The counts are exact. Compare them with samples from production, "
                               "with overlap, to see whether the training was typical.\n");
        return;
    }
    judge_samples(out, loaded);
    if (loaded->symbolized && elsewhere >= 0.1)
        buffer_printf(out,
                      "%.0f%% of the samples lie in other binaries. See them with perf2ranges "
                      "--list, and give those that you build to symbolize with -b.\n",
                      100 * elsewhere);
    if (profile->flags & PROFILE_INFERRED)
        buffer_add_string(out, "The counts are estimated from samples without branches. Branches, "
                               "from hardware or softlbr, give truer ones.\n");
    if (lacks_discriminators(profile))
        buffer_add_string(out, "No line has a discriminator. With clang, build with "
                               "-fdebug-info-for-profiling or -fpseudo-probe-for-profiling.\n");
    if (has_hashed_names(profile))
        buffer_add_string(out, "Some names are MD5 hashes. ingest -b BINARY restores them.\n");
}
