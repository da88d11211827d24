#include "common/intern/keys.h"

bool location_parse(struct text text, struct location *location)
{
    struct text before = text, after;
    uint64_t offset, discriminator = 0;

    if (text_split(text, '.', &before, &after) && !text_to_decimal(after, &discriminator))
        return false;
    if (!text_to_decimal(before, &offset) || offset > UINT32_MAX || discriminator > UINT32_MAX)
        return false;
    *location = (struct location){(uint32_t)offset, (uint32_t)discriminator};
    return true;
}

bool frame_equal(const struct frame *a, const struct frame *b)
{
    return a->kind == b->kind && a->name == b->name && a->checksum == b->checksum &&
           location_equal(a->location, b->location);
}

/* Context ids in stored streams come from this: profpipe-stream(5) defines it. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    uint64_t x = (hash ^ word) + 0x9e3779b97f4a7c15;

    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static uint64_t hash_frame(uint64_t hash, const struct frame *frame)
{
    hash = mix(hash, frame->kind);
    hash = mix(hash, frame->kind == FRAME_ADDRESS ? frame->binary->guid : frame->name->guid);
    hash = mix(hash, location_word(frame->location));
    return mix(hash, frame->checksum);
}

static const struct context *find_or_add(struct keys *keys, const struct context *parent,
                                         struct frame frame)
{
    if (frame.kind == FRAME_CALL)
        frame.checksum = 0;
    uint64_t hash = hash_frame(parent ? parent->hash : 0, &frame);
    struct index_search search = index_search(&keys->contexts_by_hash, hash);

    while (index_next(&search)) {
        const struct context *known = keys->contexts.items[search.position];

        if (known->parent == parent && frame_equal(&known->frame, &frame))
            return known;
    }
    struct context *context = arena_alloc(&keys->arena, sizeof *context);
    *context = (struct context){.parent = parent,
                                .frame = frame,
                                .hash = hash,
                                .id = (uint32_t)keys->contexts.count,
                                .depth = (uint16_t)(context_depth(parent) + 1),
                                .kinds = (uint8_t)((parent ? parent->kinds : 0) | frame.kind)};
    index_add(&keys->contexts_by_hash, hash, context->id);
    array_push(&keys->contexts, context);
    return context;
}

const struct context *context_extend(struct keys *keys, const struct context *parent,
                                     struct frame frame)
{
    if (context_depth(parent) >= CONTEXT_MAX_DEPTH)
        fail("a context is deeper than the limit of %d frames", CONTEXT_MAX_DEPTH);
    return find_or_add(keys, parent, frame);
}

const struct context *context_with_function(struct keys *keys, const struct context *callers,
                                            const struct name *function)
{
    return find_or_add(keys, callers, (struct frame){FRAME_CALL, .name = function});
}

static int frame_compare(const struct frame *a, const struct frame *b)
{
    if ((a->kind == FRAME_ADDRESS) != (b->kind == FRAME_ADDRESS))
        return COMPARE(a->kind, b->kind);
    int order = a->kind == FRAME_ADDRESS
                    ? text_compare(label_text(a->binary), label_text(b->binary))
                    : name_compare(a->name, b->name);
    if (!order)
        order = location_compare(a->location, b->location);
    if (!order)
        order = COMPARE(a->kind, b->kind);
    return order ? order : COMPARE(a->checksum, b->checksum);
}

int context_compare(const struct context *a, const struct context *b)
{
    int by_depth = COMPARE(context_depth(a), context_depth(b));

    if (!a || !b)
        return by_depth;
    while (a->depth > b->depth)
        a = a->parent;
    while (b->depth > a->depth)
        b = b->parent;
    if (a == b)
        return by_depth;
    while (a->parent != b->parent) {
        a = a->parent;
        b = b->parent;
    }
    return frame_compare(&a->frame, &b->frame);
}

struct sibling {
    uint32_t parent_plus_one;
    const struct context *context;
};

static int compare_siblings(const void *left, const void *right)
{
    const struct sibling *a = left, *b = right;

    if (a->parent_plus_one != b->parent_plus_one)
        return COMPARE(a->parent_plus_one, b->parent_plus_one);
    return frame_compare(&a->context->frame, &b->context->frame);
}

/* A parent's id is below its children's. Each entry is first the size of a subtree, then a rank. */
uint32_t *context_ranks(const struct keys *keys)
{
    size_t count = keys->contexts.count;
    struct sibling *siblings = xcalloc(count + 1, sizeof *siblings);
    uint32_t *ranks = xcalloc(count + 1, sizeof *ranks), next = 1;

    for (size_t id = count; id-- > 0;) {
        const struct context *context = keys->contexts.items[id];

        siblings[id] = (struct sibling){context->parent ? context->parent->id + 1 : 0, context};
        ranks[id]++;
        if (context->parent)
            ranks[context->parent->id] += ranks[id];
    }
    qsort(siblings, count, sizeof *siblings, compare_siblings);
    for (size_t i = 0; i < count; i++) {
        uint32_t parent_plus_one = siblings[i].parent_plus_one, id = siblings[i].context->id;
        uint32_t size = ranks[id];

        if (parent_plus_one && (!i || parent_plus_one != siblings[i - 1].parent_plus_one))
            next = ranks[parent_plus_one - 1] + 1;
        ranks[id] = next;
        next += size;
    }
    free(siblings);
    return ranks;
}

void context_get_path(const struct context *context, context_path *path)
{
    array_reserve(path, context_depth(context));
    path->count = context_depth(context);
    for (; context; context = context->parent)
        path->items[context->depth - 1] = context;
}
