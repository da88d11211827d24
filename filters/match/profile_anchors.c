#include "filters/match/profile_anchors.h"

#include "common/base/count.h"
#include "filters/match/weights.h"

/* Passes after the first add their own bits above these. */
enum { FLOW_SENSITIVE_BASE_MASK = 0xff };

static struct map_entry *add_profiled(struct function_map *map, const struct name *in_profile)
{
    struct map_entry *entry = function_map_entry(map, function_map_name(map, in_profile));

    if (!entry->profiled)
        array_push(&map->profiled, entry);
    entry->profiled = entry->taken = true;
    map->hashed |= !in_profile->text;
    return entry;
}

static struct anchors *version_of(struct function_map *map, struct map_entry *entry,
                                  uint64_t checksum)
{
    struct anchors *anchors = function_map_version(map, entry->name, checksum);

    if (anchors && anchors->checksum == checksum)
        return anchors;
    anchors = arena_alloc(&map->arena, sizeof *anchors);
    *anchors = (struct anchors){.name = entry->name, .checksum = checksum};
    array_push(&entry->versions, anchors);
    return anchors;
}

static void add_count(struct function_map *map, struct anchors *anchors, struct location location,
                      uint64_t count)
{
    map->location_kind.has_discriminators |= location.discriminator != 0;
    anchors_add(anchors,
                (struct anchor){.location = function_map_location(map, location), .count = count});
    anchors->samples = count_add(anchors->samples, count);
}

uint64_t most_measured_calls(const struct function_map *map, const struct function_samples *samples)
{
    uint64_t most = samples->head;
    size_t next = 0;

    if (!(map->profile->flags & (PROFILE_CONTEXTS | PROFILE_PREINLINED)))
        return UINT64_MAX;
    ARRAY_EACH(line, &samples->lines) {
        size_t calls = targets_at(&samples->targets, next, line->location);

        most = calls ? most : MAX(most, line->count);
        next += calls;
    }
    return count_scale(most, (uint64_t)SAME_HEAT_FACTOR, 1);
}

static void add_samples(struct function_map *map, const struct function_samples *samples)
{
    struct anchors *anchors = version_of(map, add_profiled(map, samples->name), samples->checksum);

    uint64_t most = most_measured_calls(map, samples);

    if (samples->head || samples->parent)
        anchors->entries = count_add(anchors->entries, function_samples_entries(samples));
    ARRAY_EACH(line, &samples->lines)
        add_count(map, anchors, line->location, MIN(line->count, most));
    ARRAY_EACH(target, &samples->targets)
        anchors_add_call(anchors,
                         (struct call_site){function_map_location(map, target->location),
                                            add_profiled(map, target->name)->name, .called = true,
                                            .count = MIN(target->count, most)});
    ARRAY_EACH(vtable, &samples->vtables)
        add_count(map, anchors, vtable->location, 0);
    ARRAY_EACH(each, &samples->inlinees) {
        const struct function_samples *inlinee = *each;

        add_count(map, anchors, inlinee->site, function_samples_entry_estimate(inlinee));
        anchors_add_call(anchors,
                         (struct call_site){function_map_location(map, inlinee->site),
                                            add_profiled(map, inlinee->name)->name, .inlined = true,
                                            .count = function_samples_entries(inlinee)});
    }
    map->has_targets |= samples->targets.count > 0;
}

static int compare_versions(const void *left, const void *right)
{
    const struct anchors *a = *(struct anchors *const *)left, *b = *(struct anchors *const *)right;

    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : COMPARE(a->checksum, b->checksum);
}

/* A frame has no checksum, so it is taken for a call by the heaviest version. */
static void add_frame(struct function_map *map, const struct frame *frame,
                      const struct name *callee)
{
    struct map_entry *caller = add_profiled(map, frame->name);
    struct anchors *anchors = caller->versions.count ? function_map_version(map, caller->name, 0)
                                                     : version_of(map, caller, 0);

    add_count(map, anchors, frame->location, 0);
    anchors_add_call(anchors, (struct call_site){function_map_location(map, frame->location),
                                                 add_profiled(map, callee)->name, .inlined = true});
}

static void add_contexts(struct function_map *map)
{
    bool *passed = xcalloc(map->profile->keys->contexts.count, sizeof *passed);

    ARRAY_EACH(function, &map->profile->functions) {
        const struct name *callee = (*function)->name;

        for (const struct context *context = (*function)->callers; context;
             context = context->parent) {
            add_frame(map, &context->frame, callee);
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
    const struct map_entry *a = *(struct map_entry *const *)left,
                           *b = *(struct map_entry *const *)right;

    return entry_samples(a) != entry_samples(b) ? COMPARE(entry_samples(b), entry_samples(a))
                                                : COMPARE(a->name->guid, b->name->guid);
}

static uint32_t discriminator_mask_of(const struct profile *profile)
{
    if (profile->flags & PROFILE_PROBES)
        return 0;
    return profile->flags & PROFILE_FLOW_SENSITIVE ? FLOW_SENSITIVE_BASE_MASK : UINT32_MAX;
}

void read_profile_anchors(struct function_map *map, bool by_lines_alone)
{
    const struct profile *profile = map->profile;

    map->location_kind.probes = profile->flags & PROFILE_PROBES;
    map->location_kind.discriminator_mask = by_lines_alone ? 0 : discriminator_mask_of(profile);
    map->zero_filled = map->location_kind.probes || is_zero_filled(profile);
    ARRAY_EACH(samples, &profile->all_samples)
        add_samples(map, *samples);
    ARRAY_EACH(entry, &map->profiled)
        array_sort(&(*entry)->versions, compare_versions);
    add_contexts(map);
    ARRAY_EACH(entry, &map->profiled)
        ARRAY_EACH(version, &(*entry)->versions)
            anchors_finalize(*version);
    array_sort(&map->profiled, compare_entries);
    ARRAY_EACH(symbol, &profile->symbols) {
        struct map_entry *entry = function_map_entry(map, function_map_name(map, *symbol));

        entry->taken = true;
    }
}
