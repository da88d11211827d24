#include "filters/emit/sample_profile.h"

#include "common/format/llvm_binary.h"
#include "common/format/llvm_text.h"
#include "common/format/name_table.h"
#include "common/profile/flatten.h"
#include "filters/emit/gcc_profile.h"
#include "filters/emit/versions.h"

static void refuse_mixed_kinds(const struct profile *profile)
{
    const struct function_samples *by_probes = NULL, *by_lines = NULL;

    ARRAY_EACH(function, &profile->functions)
        if ((*function)->checksum)
            by_probes = by_probes ? by_probes : *function;
        else if ((*function)->lines.count)
            by_lines = by_lines ? by_lines : *function;
    if (by_probes && by_lines)
        fail("the input mixes probe-based profiles (%s) with line-based ones (%s), and a file "
             "holds one kind; emit them separately, or build everything with the same flags",
             name_shown(profile->keys, by_probes->name), name_shown(profile->keys, by_lines->name));
}

static void check_offset(const struct profile *profile, const struct name *name,
                         struct location location)
{
    if (location.offset > LLVM_MAX_OFFSET)
        fail("%s has a location at offset %ju, but compilers read none above %d; remove it",
             name_shown(profile->keys, name), (uintmax_t)location.offset, LLVM_MAX_OFFSET);
}

static void check_offsets(const struct profile *profile)
{
    ARRAY_EACH(each, &profile->all_samples) {
        const struct function_samples *samples = *each;

        if (samples->lines.count)
            check_offset(profile, samples->name, array_last(&samples->lines).location);
        if (samples->vtables.count)
            check_offset(profile, samples->name, array_last(&samples->vtables).location);
        if (samples->parent)
            check_offset(profile, samples->parent->name, samples->site);
        for (const struct context *caller = samples->callers; caller; caller = caller->parent)
            check_offset(profile, caller->frame.name, caller->frame.location);
    }
}

static void remark_if_all_zero(const struct profile *profile)
{
    ARRAY_EACH(samples, &profile->all_samples) {
        if ((*samples)->total || (*samples)->head)
            return;
        ARRAY_EACH(line, &(*samples)->lines)
            if (line->count)
                return;
    }
    remark("every count is zero, so a compiler will take all of this code for cold");
}

/* clang looks for a context's callees among the contexts only. */
static void unnest_among_contexts(struct profile *profile)
{
    struct profile unnested;

    if (!(profile->flags & PROFILE_CONTEXTS) ||
        profile->all_samples.count == profile->functions.count)
        return;
    remark("the input has both contexts and inlinees; %zu inlinees became contexts",
           profile->all_samples.count - profile->functions.count);
    profile_init(&unnested, profile->keys);
    profile_unnest(&unnested, profile);
    profile_deinit(profile);
    *profile = unnested;
}

static void infer_preinlined(struct profile *profile)
{
    ARRAY_EACH(samples, &profile->all_samples)
        if ((*samples)->attributes & ATTRIBUTE_SHOULD_INLINE)
            profile->flags |= PROFILE_PREINLINED;
}

static void emit_text(const struct profile *profile, struct output *output)
{
    size_t hashed = count_names(profile).hashed;

    if (hashed)
        remark("%zu names are known only by their MD5 hash, which compilers do not read in text; "
               "use -f extbinary, or restore them with ingest -b BINARY",
               hashed);
    if (profile->symbols.count)
        remark("the text format has no place for the symbol list; -f extbinary keeps it");
    if (profile->flags & PROFILE_PARTIAL)
        remark("the text format cannot mark a profile as partial; -f extbinary does");
    if (profile->flags & PROFILE_FLOW_SENSITIVE)
        remark("the text format cannot mark discriminators as flow-sensitive; use -f extbinary, "
               "or give clang -mllvm -profile-isfs");
    llvm_text_write(profile, output);
}

static void emit_extbinary(const struct profile *profile, const struct emit_options *settings,
                           struct output *output)
{
    struct name_counts names = count_names(profile);
    size_t hashed_symbols = 0;

    if (names.hashed && names.plain && !settings->md5)
        remark("%zu names are known only by their MD5 hash, so the other %zu are hashed too; "
               "ingest -b BINARY restores names",
               names.hashed, names.plain);
    ARRAY_EACH(symbol, &profile->symbols)
        hashed_symbols += !(*symbol)->text;
    if (hashed_symbols)
        remark("left %zu hashed names out of the symbol list, which holds only plain ones",
               hashed_symbols);
    extbinary_write(profile, (struct extbinary_options){settings->md5, settings->compress}, output);
}

void emit_samples(struct profile *profile, const struct emit_options *settings,
                  struct output *output)
{
    refuse_mixed_kinds(profile);
    check_offsets(profile);
    remark_if_all_zero(profile);
    if (settings->format == FORMAT_GCC) {
        emit_for_gcc(profile, settings, output);
        return;
    }
    unnest_among_contexts(profile);
    keep_heaviest_versions(profile);
    infer_preinlined(profile);
    if (settings->format == FORMAT_TEXT)
        emit_text(profile, output);
    else
        emit_extbinary(profile, settings, output);
}
