#include "filters/emit/gcc_profile.h"

#include "common/format/gcc.h"
#include "common/format/name_table.h"
#include "filters/emit/late_inlining.h"

static void refuse_unusable(const struct profile *profile)
{
    size_t hashed = count_names(profile).hashed;

    if (profile->flags & PROFILE_PROBES)
        fail("the profile counts clang's pseudo-probes, and GCC needs lines; profile a build made "
             "with gcc -g");
    if (hashed)
        fail("%zu names are known only by their MD5 hash, and GCC needs plain ones; restore them "
             "with ingest -b BINARY",
             hashed);
}

static void remark_on_extras(const struct profile *profile)
{
    bool has_vtables = false;

    ARRAY_EACH(samples, &profile->all_samples)
        has_vtables |= (*samples)->vtables.count > 0;
    if (profile->flags & PROFILE_CONTEXTS)
        remark("GCC's format has no calling contexts, so those that were not inlined are summed "
               "by function");
    if (profile->flags & PROFILE_PARTIAL)
        remark("GCC's format cannot mark a profile as partial");
    if (profile->symbols.count)
        remark("GCC's format has no place for the symbol list");
    if (has_vtables)
        remark("GCC's format has no place for vtable counts");
}

static struct gcc_losses fit(struct profile *out, const struct profile *in, unsigned release,
                             bool built_by_gcc)
{
    struct profile first;

    /* A profile that was read from GCC's format has no such flag, so nothing is copied twice. */
    if (!built_by_gcc || release >= GCC_SUMMARY)
        return gcc_fit(out, in, release);
    profile_init(&first, in->keys);

    struct gcc_losses losses = gcc_fit(&first, in, release);

    allow_for_late_inlining(&first);
    losses.halvings += gcc_fit(out, &first, release).halvings;
    profile_deinit(&first);
    return losses;
}

void emit_for_gcc(const struct profile *profile, const struct emit_options *settings,
                  struct output *output)
{
    unsigned release = (unsigned)settings->gcc_release ?: settings->profiled_gcc_release ?: GCC_DEFAULT;
    struct profile fitted;

    refuse_unusable(profile);
    remark_on_extras(profile);
    profile_init(&fitted, profile->keys);
    struct gcc_losses losses = fit(&fitted, profile, release, settings->profiled_gcc_release);
    if (losses.locations)
        remark("left out %zu locations whose discriminators do not fit in GCC's 16 bits",
               losses.locations);
    if (losses.halvings)
        remark("divided all counts by 2^%u, since their sum would overflow in GCC",
               losses.halvings);
    gcc_write(&fitted, release, output);
    profile_deinit(&fitted);
}
