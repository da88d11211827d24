/* Finds and makes function profiles. */
#include "common/profile/profile.h"

#include "common/base/hash.h"

void profile_init(struct profile *profile, struct keys *keys)
{
    *profile = (struct profile){.keys = keys};
}

void profile_deinit(struct profile *profile)
{
    ARRAY_EACH(samples, &profile->all_samples) {
        array_deinit(&(*samples)->lines);
        array_deinit(&(*samples)->targets);
        array_deinit(&(*samples)->vtables);
        array_deinit(&(*samples)->inlinees);
    }
    array_deinit(&profile->functions);
    array_deinit(&profile->all_samples);
    array_deinit(&profile->symbols);
    array_deinit(&profile->samples_by_context);
    index_deinit(&profile->index);
    arena_deinit(&profile->arena);
    profile_init(profile, profile->keys);
}

struct function_samples_key {
    const struct context *callers;
    const struct function_samples *parent;
    struct location site;
    const struct name *name;
    uint64_t checksum;
};

static uint64_t hash_key(const struct function_samples_key *key)
{
    uint64_t around = key->parent ? (uintptr_t)key->parent : (uintptr_t)key->callers;

    return hash_word(hash_word(key->name->guid ^ key->checksum, around), location_word(key->site));
}

static struct function_samples *find(const struct profile *profile,
                                     const struct function_samples_key *key)
{
    struct index_search search = index_search(&profile->index, hash_key(key));

    while (index_next(&search)) {
        struct function_samples *samples = profile->all_samples.items[search.position];

        if (samples->name == key->name && samples->parent == key->parent &&
            samples->callers == key->callers && samples->checksum == key->checksum &&
            location_equal(samples->site, key->site))
            return samples;
    }
    return NULL;
}

static struct function_samples *add(struct profile *profile, const struct function_samples_key *key)
{
    struct function_samples *samples = arena_alloc(&profile->arena, sizeof *samples);

    samples->name = key->name;
    samples->checksum = key->checksum;
    samples->callers = key->callers;
    samples->site = key->site;
    samples->id = (uint32_t)profile->all_samples.count;
    index_add(&profile->index, hash_key(key), samples->id);
    array_push(&profile->all_samples, samples);
    profile->flags |= (key->checksum ? PROFILE_PROBES : 0) | (key->callers ? PROFILE_CONTEXTS : 0);
    return samples;
}

struct function_samples *profile_find_function(const struct profile *profile,
                                               const struct context *callers,
                                               const struct name *name, uint64_t checksum)
{
    return find(profile,
                &(struct function_samples_key){callers, .name = name, .checksum = checksum});
}

struct function_samples *profile_function(struct profile *profile, const struct context *callers,
                                          const struct name *name, uint64_t checksum)
{
    struct function_samples_key key = {callers, .name = name, .checksum = checksum};
    struct function_samples *samples = find(profile, &key);

    if (!samples) {
        samples = add(profile, &key);
        array_push(&profile->functions, samples);
    }
    return samples;
}

static _Noreturn void fail_nesting(struct profile *profile, const struct name *name)
{
    fail("inlinees are nested deeper than the limit of %d, at %s", PROFILE_MAX_NESTING,
         name_shown(profile->keys, name));
}

struct function_samples *profile_inlinee(struct profile *profile, struct function_samples *parent,
                                         struct location site, const struct name *name,
                                         uint64_t checksum)
{
    struct function_samples_key key = {NULL, parent, site, name, checksum};
    struct function_samples *samples = find(profile, &key);

    if (samples)
        return samples;
    if (parent->nesting == PROFILE_MAX_NESTING)
        fail_nesting(profile, name);
    samples = add(profile, &key);
    samples->parent = parent;
    samples->nesting = parent->nesting + 1;
    array_push(&parent->inlinees, samples);
    return samples;
}

/* Compilers do not tell an inlined caller from a real one. */
static const struct context *as_calls(struct keys *keys, const struct context *context)
{
    context_path path = {0};

    if (!context || context->kinds == FRAME_CALL)
        return context;
    context_get_path(context, &path);
    context = NULL;
    ARRAY_EACH(step, &path) {
        struct frame frame = (*step)->frame;

        frame.kind = FRAME_CALL;
        context = context_extend(keys, context, frame);
    }
    array_deinit(&path);
    return context;
}

static struct function_samples *samples_in(struct profile *profile, const struct context *context,
                                           const struct name *name, uint64_t checksum,
                                           size_t nesting)
{
    if (!context || context->frame.kind != FRAME_INLINE)
        return profile_function(profile, as_calls(profile->keys, context), name, checksum);
    if (nesting == PROFILE_MAX_NESTING)
        fail_nesting(profile, name);
    const struct frame *frame = &context->frame;
    struct function_samples *last = *array_slot(&profile->samples_by_context, context->id);
    if (last && last->name == name && last->checksum == checksum)
        return last;
    struct function_samples *parent =
        last ? last->parent
             : samples_in(profile, context->parent, frame->name, frame->checksum, nesting + 1);
    last = profile_inlinee(profile, parent, frame->location, name, checksum);
    profile->samples_by_context.items[context->id] = last;
    return last;
}

struct function_samples *profile_samples_for(struct profile *profile, const struct context *context,
                                             const struct name *name, uint64_t checksum)
{
    struct function_samples *last = profile->last;

    if (last && last->name == name && profile->last_context == context &&
        last->checksum == checksum)
        return last;
    profile->last = samples_in(profile, context, name, checksum, 0);
    profile->last_context = context;
    return profile->last;
}

void profile_add_samples(struct profile *profile, struct function_samples *into,
                         const struct function_samples *from)
{
    function_samples_add_counts(into, from);
    ARRAY_EACH(each, &from->inlinees) {
        const struct function_samples *inlinee = *each;

        profile_add_samples(
            profile,
            profile_inlinee(profile, into, inlinee->site, inlinee->name, inlinee->checksum),
            inlinee);
    }
}
