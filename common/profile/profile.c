/* Finds and makes bodies. */
#include "common/profile/profile.h"

#include "common/base/hash.h"

void profile_init(struct profile *profile, struct keys *keys)
{
    *profile = (struct profile){.keys = keys};
}

void profile_deinit(struct profile *profile)
{
    ARRAY_EACH(body, &profile->bodies) {
        array_deinit(&(*body)->lines);
        array_deinit(&(*body)->targets);
        array_deinit(&(*body)->vtables);
        array_deinit(&(*body)->inlinees);
    }
    array_deinit(&profile->functions);
    array_deinit(&profile->bodies);
    array_deinit(&profile->symbols);
    array_deinit(&profile->body_by_context);
    index_deinit(&profile->index);
    arena_deinit(&profile->arena);
    profile_init(profile, profile->keys);
}

struct body_key {
    const struct context *callers;
    const struct body *parent;
    struct location site;
    const struct name *name;
    uint64_t checksum;
};

static uint64_t hash_key(const struct body_key *key)
{
    uint64_t around = key->parent ? (uintptr_t)key->parent : (uintptr_t)key->callers;

    return hash_word(hash_word(key->name->guid ^ key->checksum, around), location_word(key->site));
}

static struct body *find(const struct profile *profile, const struct body_key *key)
{
    struct index_search search = index_search(&profile->index, hash_key(key));

    while (index_next(&search)) {
        struct body *body = profile->bodies.items[search.position];

        if (body->name == key->name && body->parent == key->parent &&
            body->callers == key->callers && body->checksum == key->checksum &&
            location_equal(body->site, key->site))
            return body;
    }
    return NULL;
}

static struct body *add(struct profile *profile, const struct body_key *key)
{
    struct body *body = arena_alloc(&profile->arena, sizeof *body);

    body->name = key->name;
    body->checksum = key->checksum;
    body->callers = key->callers;
    body->site = key->site;
    body->id = (uint32_t)profile->bodies.count;
    index_add(&profile->index, hash_key(key), body->id);
    array_push(&profile->bodies, body);
    profile->flags |= (key->checksum ? PROFILE_PROBES : 0) | (key->callers ? PROFILE_CONTEXTS : 0);
    return body;
}

struct body *profile_find_function(const struct profile *profile, const struct context *callers,
                                   const struct name *name, uint64_t checksum)
{
    return find(profile, &(struct body_key){callers, .name = name, .checksum = checksum});
}

struct body *profile_function(struct profile *profile, const struct context *callers,
                              const struct name *name, uint64_t checksum)
{
    struct body_key key = {callers, .name = name, .checksum = checksum};
    struct body *body = find(profile, &key);

    if (!body) {
        body = add(profile, &key);
        array_push(&profile->functions, body);
    }
    return body;
}

static _Noreturn void fail_nesting(struct profile *profile, const struct name *name)
{
    fail("inlinees are nested deeper than the limit of %d, at %s", PROFILE_MAX_NESTING,
         name_shown(profile->keys, name));
}

struct body *profile_inlinee(struct profile *profile, struct body *parent, struct location site,
                             const struct name *name, uint64_t checksum)
{
    struct body_key key = {NULL, parent, site, name, checksum};
    struct body *body = find(profile, &key);

    if (body)
        return body;
    if (parent->nesting == PROFILE_MAX_NESTING)
        fail_nesting(profile, name);
    body = add(profile, &key);
    body->parent = parent;
    body->nesting = parent->nesting + 1;
    array_push(&parent->inlinees, body);
    return body;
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

static struct body *body_in(struct profile *profile, const struct context *context,
                            const struct name *name, uint64_t checksum, size_t nesting)
{
    if (!context || context->frame.kind != FRAME_INLINE)
        return profile_function(profile, as_calls(profile->keys, context), name, checksum);
    if (nesting == PROFILE_MAX_NESTING)
        fail_nesting(profile, name);
    const struct frame *frame = &context->frame;
    struct body *last = *array_slot(&profile->body_by_context, context->id);
    if (last && last->name == name && last->checksum == checksum)
        return last;
    struct body *parent =
        last ? last->parent
             : body_in(profile, context->parent, frame->name, frame->checksum, nesting + 1);
    last = profile_inlinee(profile, parent, frame->location, name, checksum);
    profile->body_by_context.items[context->id] = last;
    return last;
}

struct body *profile_body(struct profile *profile, const struct context *context,
                          const struct name *name, uint64_t checksum)
{
    struct body *last = profile->last;

    if (last && last->name == name && profile->last_context == context &&
        last->checksum == checksum)
        return last;
    profile->last = body_in(profile, context, name, checksum, 0);
    profile->last_context = context;
    return profile->last;
}

void profile_add_body(struct profile *profile, struct body *into, const struct body *from)
{
    body_add_counts(into, from);
    ARRAY_EACH(each, &from->inlinees) {
        const struct body *inlinee = *each;

        profile_add_body(
            profile,
            profile_inlinee(profile, into, inlinee->site, inlinee->name, inlinee->checksum),
            inlinee);
    }
}
