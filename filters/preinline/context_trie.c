/* Neighbouring records of one node are packed as a run, in unsigned LEB128 numbers:
 *
 *     run    = (position of the node's previous run, or 0) record... END_OF_RUN
 *     record = type count [offset discriminator [name id]]
 */
#include "filters/preinline/context_trie.h"

#include "common/base/count.h"
#include "common/base/hash.h"

enum { END_OF_RUN = RECORD_TYPE_COUNT };

void context_trie_init(struct context_trie *trie, struct keys *keys)
{
    *trie = (struct context_trie){0};
    profile_init(&trie->rest, keys);
}

void context_trie_deinit(struct context_trie *trie)
{
    profile_deinit(&trie->rest);
    array_deinit(&trie->nodes);
    index_deinit(&trie->index);
    arena_deinit(&trie->arena);
    buffer_deinit(&trie->packed);
}

static uint64_t hash_node(const struct context *callers, const struct name *name)
{
    return hash_word(name->guid, (uintptr_t)callers);
}

static struct context_node *add_node(struct context_trie *trie, const struct context *callers,
                                     const struct name *name, uint64_t checksum)
{
    struct context_node *node = arena_alloc(&trie->arena, sizeof *node);

    *node = (struct context_node){callers, name, checksum, .id = (uint32_t)trie->nodes.count};
    index_add(&trie->index, hash_node(callers, name), node->id);
    array_push(&trie->nodes, node);
    return node;
}

static bool is_version_of(const struct context_node *node, const struct context *callers,
                          const struct name *name)
{
    return node->callers == callers && node->name == name;
}

static struct context_node *node_for(struct context_trie *trie, const struct context *callers,
                                     const struct name *name, uint64_t checksum)
{
    struct index_search search = index_search(&trie->index, hash_node(callers, name));

    while (index_next(&search)) {
        struct context_node *node = trie->nodes.items[search.position];

        if (is_version_of(node, callers, name) && node->checksum == checksum)
            return node;
    }
    return add_node(trie, callers, name, checksum);
}

struct context_node *context_trie_caller(struct context_trie *trie, const struct context *context)
{
    const struct name *name = context->frame.name;
    struct index_search search = index_search(&trie->index, hash_node(context->parent, name));
    struct context_node *best = NULL;

    while (index_next(&search)) {
        struct context_node *node = trie->nodes.items[search.position];

        if (is_version_of(node, context->parent, name) &&
            (!best || node->total > best->total ||
             (node->total == best->total && node->checksum < best->checksum)))
            best = node;
    }
    return best ? best : add_node(trie, context->parent, name, 0);
}

static void start_run(struct context_trie *trie, struct context_node *node)
{
    buffer_add_uleb(&trie->packed, END_OF_RUN); /* Also keeps runs from position 0. */
    size_t position = trie->packed.size;

    buffer_add_uleb(&trie->packed, node->last_run);
    node->last_run = position;
    trie->open_run = node;
    trie->rest.flags |= PROFILE_CONTEXTS | (node->checksum ? PROFILE_PROBES : 0);
}

bool context_trie_take(struct context_trie *trie, const struct reader *reader,
                       const struct record *record)
{
    const struct context_node *open = trie->open_run;

    if (!record_has_function_key(record->type) || !record->context ||
        record->context->kinds != FRAME_CALL)
        return profile_take(&trie->rest, reader, record);
    if (!open || !is_version_of(open, record->context, record->function) ||
        open->checksum != record->checksum)
        start_run(trie, node_for(trie, record->context, record->function, record->checksum));
    buffer_add_uleb(&trie->packed, record->type);
    buffer_add_uleb(&trie->packed, record->count);
    if (record->type >= RECORD_LINE) {
        buffer_add_uleb(&trie->packed, record->location.offset);
        buffer_add_uleb(&trie->packed, record->location.discriminator);
    }
    if (record->type >= RECORD_TARGET)
        buffer_add_uleb(&trie->packed, record->target->id);
    return true;
}

/* The bytes are our own, so they need none of a cursor's checks. */
static uint64_t next_number(const char **next)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*next)++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static void unpack(const struct context_trie *trie, const struct context_node *node,
                   struct function_samples *into)
{
    struct record record = {0};

    for (size_t run = node->last_run; run;) {
        const char *next = trie->packed.data + run;

        run = next_number(&next);
        for (uint64_t type; (type = next_number(&next)) != END_OF_RUN;) {
            record.type = (enum record_type)type;
            record.count = next_number(&next);
            if (type >= RECORD_LINE) {
                record.location.offset = (uint32_t)next_number(&next);
                record.location.discriminator = (uint32_t)next_number(&next);
            }
            if (type >= RECORD_TARGET)
                record.target = trie->rest.keys->names.items[next_number(&next)];
            function_samples_take(into, &record);
        }
    }
}

void context_trie_add_to(const struct context_trie *trie, const struct context_node *node,
                         struct profile *profile, struct function_samples *into)
{
    uint64_t total = count_add(into->total, node->total);

    if (node->samples)
        profile_add_samples(profile, into, node->samples);
    else
        unpack(trie, node, into);
    into->total = total;
    into->has_total = true;
}

static void describe(struct context_node *node, const struct function_samples *samples)
{
    node->has_body = true;
    node->was_inlined = samples->attributes & ATTRIBUTE_WAS_INLINED;
    node->locations = (uint16_t)MIN(samples->lines.count, UINT16_MAX);
    node->total = samples->total;
    node->calls = samples->head ? samples->head : function_samples_entry_estimate(samples);
}

/* Each is unpacked in turn into the same arrays. */
static void describe_packed(struct context_trie *trie)
{
    struct function_samples samples = {0};

    ARRAY_EACH(node, &trie->nodes) {
        if ((*node)->samples)
            continue;
        samples = (struct function_samples){
            .lines = samples.lines, .targets = samples.targets, .vtables = samples.vtables};
        samples.lines.count = samples.targets.count = samples.vtables.count = 0;
        unpack(trie, *node, &samples);
        function_samples_finalize(&samples);
        describe(*node, &samples);
    }
    array_deinit(&samples.lines);
    array_deinit(&samples.targets);
    array_deinit(&samples.vtables);
}

void context_trie_finish(struct context_trie *trie)
{
    buffer_add_uleb(&trie->packed, END_OF_RUN);
    ARRAY_EACH(samples, &trie->rest.functions) {
        struct context_node *node =
            node_for(trie, (*samples)->callers, (*samples)->name, (*samples)->checksum);

        unpack(trie, node, *samples);
        node->samples = *samples;
    }
    profile_finalize(&trie->rest);
    describe_packed(trie);
    ARRAY_EACH(node, &trie->nodes)
        if ((*node)->samples)
            describe(*node, (*node)->samples);
}
