#include "filters/match/sampled.h"

#include "common/base/count.h"

/* Passes after the first add their own bits above these. */
enum { FLOW_SENSITIVE_BASE_MASK = 0xff };

static struct entry *enrol(struct roster *roster, const struct name *in_profile)
{
    struct entry *entry = roster_entry(roster, roster_name(roster, in_profile));

    if (!entry->profiled)
        array_push(&roster->profiled, entry);
    entry->profiled = entry->taken = true;
    roster->hashed |= !in_profile->text;
    return entry;
}

static struct outline *version_of(struct roster *roster, struct entry *entry, uint64_t checksum)
{
    struct outline *outline = roster_version(roster, entry->name, checksum);

    if (outline && outline->checksum == checksum)
        return outline;
    outline = arena_alloc(&roster->arena, sizeof *outline);
    *outline = (struct outline){.name = entry->name, .checksum = checksum};
    array_push(&entry->versions, outline);
    return outline;
}

static void add_count(struct roster *roster, struct outline *outline, struct location location,
                      uint64_t count)
{
    roster->notation.has_discriminators |= location.discriminator != 0;
    outline_add_site(outline,
                     (struct site){.location = roster_location(roster, location), .count = count});
    outline->samples = count_add(outline->samples, count);
}

static void add_samples(struct roster *roster, const struct function_samples *samples)
{
    struct outline *outline = version_of(roster, enrol(roster, samples->name), samples->checksum);

    ARRAY_EACH(line, &samples->lines)
        add_count(roster, outline, line->location, line->count);
    ARRAY_EACH(target, &samples->targets)
        outline_add_call(outline, (struct call){roster_location(roster, target->location),
                                                enrol(roster, target->name)->name, .called = true});
    ARRAY_EACH(vtable, &samples->vtables)
        add_count(roster, outline, vtable->location, 0);
    ARRAY_EACH(each, &samples->inlinees) {
        const struct function_samples *inlinee = *each;

        add_count(roster, outline, inlinee->site, function_samples_entry_estimate(inlinee));
        outline_add_call(outline,
                         (struct call){roster_location(roster, inlinee->site),
                                       enrol(roster, inlinee->name)->name, .inlined = true});
    }
    roster->has_targets |= samples->targets.count > 0;
}

static int compare_versions(const void *left, const void *right)
{
    const struct outline *a = *(struct outline *const *)left, *b = *(struct outline *const *)right;

    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : COMPARE(a->checksum, b->checksum);
}

/* A frame has no checksum, so it is taken for a call by the heaviest version. */
static void add_frame(struct roster *roster, const struct frame *frame, const struct name *callee)
{
    struct entry *caller = enrol(roster, frame->name);
    struct outline *outline = caller->versions.count ? roster_version(roster, caller->name, 0)
                                                     : version_of(roster, caller, 0);

    add_count(roster, outline, frame->location, 0);
    outline_add_call(outline, (struct call){roster_location(roster, frame->location),
                                            enrol(roster, callee)->name, .inlined = true});
}

static void add_contexts(struct roster *roster)
{
    bool *passed = xcalloc(roster->profile->keys->contexts.count, sizeof *passed);

    ARRAY_EACH(function, &roster->profile->functions) {
        const struct name *callee = (*function)->name;

        for (const struct context *context = (*function)->callers; context;
             context = context->parent) {
            add_frame(roster, &context->frame, callee);
            if (passed[context->id])
                break;
            passed[context->id] = true;
            callee = context->frame.name;
        }
    }
    free(passed);
}

/* Without zero fill, a line has the count 0 only to carry a call target. */
static bool is_zero_filled(const struct profile *profile)
{
    size_t zeros = 0, targets = 0;

    ARRAY_EACH(samples, &profile->all_samples) {
        ARRAY_EACH(line, &(*samples)->lines)
            zeros += line->count == 0;
        ARRAY_EACH(target, &(*samples)->targets)
            targets += function_samples_find_line(*samples, target->location)->count == 0;
    }
    return zeros > targets;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;

    return entry_samples(a) != entry_samples(b) ? COMPARE(entry_samples(b), entry_samples(a))
                                                : COMPARE(a->name->guid, b->name->guid);
}

static uint32_t discriminator_mask_of(const struct profile *profile)
{
    if (profile->flags & PROFILE_PROBES)
        return 0;
    return profile->flags & PROFILE_FLOW_SENSITIVE ? FLOW_SENSITIVE_BASE_MASK : UINT32_MAX;
}

void enrol_profile(struct roster *roster, bool by_lines_alone)
{
    const struct profile *profile = roster->profile;

    roster->notation.probes = profile->flags & PROFILE_PROBES;
    roster->notation.discriminator_mask = by_lines_alone ? 0 : discriminator_mask_of(profile);
    roster->zero_filled = roster->notation.probes || is_zero_filled(profile);
    ARRAY_EACH(samples, &profile->all_samples)
        add_samples(roster, *samples);
    ARRAY_EACH(entry, &roster->profiled)
        array_sort(&(*entry)->versions, compare_versions);
    add_contexts(roster);
    ARRAY_EACH(entry, &roster->profiled)
        ARRAY_EACH(version, &(*entry)->versions)
            outline_settle(*version);
    array_sort(&roster->profiled, compare_entries);
    ARRAY_EACH(symbol, &profile->symbols) {
        struct entry *entry = roster_entry(roster, roster_name(roster, *symbol));

        entry->taken = true;
    }
}
