/* GCC looks counts up by its own idea of a name and a location. Of two entries that it takes for
 * the same, it keeps the later, so they are merged here. */
#include "common/format/gcc.h"

#include "common/format/gcc_layout.h"

enum { BASE_DISCRIMINATOR_MASK = 0xff, COUNT_BITS = 60 };

struct fitter {
    struct profile *out;
    unsigned release;
    struct gcc_losses losses;
};

static bool take_suffix(struct text *name)
{
    static const char *const suffixes[] = {".isra",   ".constprop", ".part",
                                           ".cold",   ".lto_priv",  ".llvm",
                                           ".__uniq", ".clone",     ".localalias"};
    struct text rest = *name, stem, last;

    if (text_split_last(rest, '.', &stem, &last) && last.size && last.data[0] >= '0' &&
        last.data[0] <= '9')
        rest = stem;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_take_suffix(&rest, suffixes[i])) {
            *name = rest.size ? rest : *name;
            return rest.size > 0;
        }
    return false;
}

struct text gcc_original_name(struct text name)
{
    while (take_suffix(&name))
        continue;
    return name;
}

unsigned gcc_release_of(const struct record *record)
{
    struct text name = record->type == RECORD_FLAG ? label_text(record->label) : text_of("");
    uint64_t release;

    if (!text_take_prefix(&name, GCC_RELEASE_FLAG) || !text_to_decimal(name, &release))
        return 0;
    return (unsigned)MIN(MAX(release, GCC_OLDEST), GCC_NEWEST_POSSIBLE);
}

static const struct name *fit_name(const struct fitter *fitter, const struct name *name)
{
    struct text text = name_text(name), rest;

    if (fitter->release >= GCC_SUMMARY)
        text = gcc_original_name(text);
    else
        text_split(text, '.', &text, &rest);
    return text.size && text.size < name->size ? name_of(fitter->out->keys, text) : name;
}

static struct location fit_location(const struct fitter *fitter, struct location location)
{
    if (fitter->release < GCC_DISCRIMINATORS)
        location.discriminator = 0;
    else if (fitter->release >= GCC_SUMMARY)
        location.discriminator &= BASE_DISCRIMINATOR_MASK;
    return location;
}

static uint64_t fit_count(const struct fitter *fitter, uint64_t count)
{
    return count ? MAX(count >> fitter->losses.halvings, 1) : 0;
}

/* The blocks of a line run at most as often as the line does, so without discriminators it gets
 * the largest of their counts. The copies that GCC 16 tells apart add up. */
static void fit_lines(struct fitter *fitter, struct function_samples *into,
                      const struct function_samples *from)
{
    for (size_t i = 0; i < from->lines.count; i++) {
        struct location location = fit_location(fitter, from->lines.items[i].location);
        uint64_t count = from->lines.items[i].count;

        while (fitter->release < GCC_DISCRIMINATORS && i + 1 < from->lines.count &&
               from->lines.items[i + 1].location.offset == location.offset) {
            i++;
            count = MAX(count, from->lines.items[i].count);
        }
        if (location.discriminator > DISCRIMINATOR_MASK)
            fitter->losses.locations++;
        else
            function_samples_add_line(into, location, fit_count(fitter, count));
    }
}

/* A part that was split off and inlined again shows as the function inside itself, at its first
 * line. GCC applies the profile before it splits. */
static struct function_samples *inlinee_in(const struct fitter *fitter,
                                           struct function_samples *parent, struct location site,
                                           const struct name *name)
{
    if (name == parent->name && site.offset == 0)
        return parent;
    return profile_inlinee(fitter->out, parent, site, name, 0);
}

static void fit_samples(struct fitter *fitter, struct function_samples *into,
                        const struct function_samples *from)
{
    fit_lines(fitter, into, from);
    ARRAY_EACH(target, &from->targets) {
        struct location location = fit_location(fitter, target->location);

        if (location.discriminator <= DISCRIMINATOR_MASK)
            function_samples_add_target(into, location, fit_name(fitter, target->name),
                                        fit_count(fitter, target->count));
    }
    ARRAY_EACH(inlinee, &from->inlinees) {
        struct location site = fit_location(fitter, (*inlinee)->site);
        const struct name *name = fit_name(fitter, (*inlinee)->name);

        if (site.discriminator > DISCRIMINATOR_MASK)
            fitter->losses.locations++;
        else
            fit_samples(fitter, inlinee_in(fitter, into, site, name), *inlinee);
    }
}

/* GCC sums counts without care for overflow, in numbers of 61 bits. */
static unsigned halvings_needed(const struct profile *profile)
{
    unsigned __int128 sum = 0;
    unsigned halvings = 0;

    ARRAY_EACH(samples, &profile->all_samples) {
        sum += (*samples)->head;
        ARRAY_EACH(line, &(*samples)->lines)
            sum += line->count;
        ARRAY_EACH(target, &(*samples)->targets)
            sum += target->count;
    }
    while (sum >> halvings >> COUNT_BITS)
        halvings++;
    return halvings;
}

/* A jump to f.cold or a call of f.part.0 is no entry to f. */
static bool is_part(const struct name *name)
{
    return strstr(name->text, ".cold") || strstr(name->text, ".part.");
}

/* Where a context's counts go: into its caller if it was inlined there, else to its function. A
 * caller without a function profile had no instruction of its own, and so was inlined too. */
static struct function_samples *place_context(const struct fitter *fitter, const struct profile *in,
                                              const struct context *callers,
                                              const struct name *name, size_t nesting)
{
    const struct function_samples *samples =
        callers ? profile_find_function(in, callers, name, 0) : NULL;
    bool inlined =
        !samples || samples->attributes & (ATTRIBUTE_WAS_INLINED | ATTRIBUTE_SHOULD_INLINE);

    if (!callers || !inlined || nesting == PROFILE_MAX_NESTING)
        return profile_function(fitter->out, NULL, fit_name(fitter, name), 0);
    struct location site = fit_location(fitter, callers->frame.location);
    site.discriminator &= DISCRIMINATOR_MASK;
    return inlinee_in(fitter,
                      place_context(fitter, in, callers->parent, callers->frame.name, nesting + 1),
                      site, fit_name(fitter, name));
}

struct gcc_losses gcc_fit(struct profile *out, const struct profile *in, unsigned release)
{
    struct fitter fitter = {out, release, .losses.halvings = halvings_needed(in)};

    ARRAY_EACH(each, &in->functions) {
        const struct function_samples *function = *each;
        struct function_samples *into =
            place_context(&fitter, in, function->callers, function->name, 0);
        uint64_t head = fit_count(&fitter, function->head);

        into->head = is_part(function->name) ? MAX(into->head, head) : into->head + head;
        fit_samples(&fitter, into, function);
    }
    profile_finalize(out);
    return fitter.losses;
}
