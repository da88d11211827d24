/* Neighbouring records of one node are packed as a run, in unsigned LEB128 numbers:
 *
 *     run    = (position of the node's previous run, or 0) record... END_OF_RUN
 *     record = type count [offset discriminator [name id]]
 */
#include "filters/preinline/store.h"

#include "common/base/count.h"
#include "common/base/hash.h"

enum { END_OF_RUN = RECORD_TYPE_COUNT };

void store_init(struct store *store, struct keys *keys)
{
    *store = (struct store){0};
    profile_init(&store->rest, keys);
}

void store_deinit(struct store *store)
{
    profile_deinit(&store->rest);
    array_deinit(&store->nodes);
    index_deinit(&store->index);
    arena_deinit(&store->arena);
    buffer_deinit(&store->packed);
}

static uint64_t hash_node(const struct context *callers, const struct name *name)
{
    return hash_word(name->guid, (uintptr_t)callers);
}

static struct node *add_node(struct store *store, const struct context *callers,
                             const struct name *name, uint64_t checksum)
{
    struct node *node = arena_alloc(&store->arena, sizeof *node);

    *node = (struct node){callers, name, checksum, .id = (uint32_t)store->nodes.count};
    index_add(&store->index, hash_node(callers, name), node->id);
    array_push(&store->nodes, node);
    return node;
}

static bool is_version_of(const struct node *node, const struct context *callers,
                          const struct name *name)
{
    return node->callers == callers && node->name == name;
}

static struct node *node_for(struct store *store, const struct context *callers,
                             const struct name *name, uint64_t checksum)
{
    struct index_search search = index_search(&store->index, hash_node(callers, name));

    while (index_next(&search)) {
        struct node *node = store->nodes.items[search.position];

        if (is_version_of(node, callers, name) && node->checksum == checksum)
            return node;
    }
    return add_node(store, callers, name, checksum);
}

struct node *store_caller(struct store *store, const struct context *context)
{
    const struct name *name = context->frame.name;
    struct index_search search = index_search(&store->index, hash_node(context->parent, name));
    struct node *best = NULL;

    while (index_next(&search)) {
        struct node *node = store->nodes.items[search.position];

        if (is_version_of(node, context->parent, name) &&
            (!best || node->total > best->total ||
             (node->total == best->total && node->checksum < best->checksum)))
            best = node;
    }
    return best ? best : add_node(store, context->parent, name, 0);
}

static void start_run(struct store *store, struct node *node)
{
    buffer_add_uleb(&store->packed, END_OF_RUN); /* Also keeps runs from position 0. */
    size_t position = store->packed.size;

    buffer_add_uleb(&store->packed, node->last_run);
    node->last_run = position;
    store->open_run = node;
    store->rest.flags |= PROFILE_CONTEXTS | (node->checksum ? PROFILE_PROBES : 0);
}

bool store_take(struct store *store, const struct reader *reader, const struct record *record)
{
    const struct node *open = store->open_run;

    if (!record_has_body(record->type) || !record->context || record->context->kinds != FRAME_CALL)
        return profile_take(&store->rest, reader, record);
    if (!open || !is_version_of(open, record->context, record->function) ||
        open->checksum != record->checksum)
        start_run(store, node_for(store, record->context, record->function, record->checksum));
    buffer_add_uleb(&store->packed, record->type);
    buffer_add_uleb(&store->packed, record->count);
    if (record->type >= RECORD_LINE) {
        buffer_add_uleb(&store->packed, record->location.offset);
        buffer_add_uleb(&store->packed, record->location.discriminator);
    }
    if (record->type >= RECORD_TARGET)
        buffer_add_uleb(&store->packed, record->target->id);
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

static void unpack(const struct store *store, const struct node *node, struct body *into)
{
    struct record record = {0};

    for (size_t run = node->last_run; run;) {
        const char *next = store->packed.data + run;

        run = next_number(&next);
        for (uint64_t type; (type = next_number(&next)) != END_OF_RUN;) {
            record.type = (enum record_type)type;
            record.count = next_number(&next);
            if (type >= RECORD_LINE) {
                record.location.offset = (uint32_t)next_number(&next);
                record.location.discriminator = (uint32_t)next_number(&next);
            }
            if (type >= RECORD_TARGET)
                record.target = store->rest.keys->names.items[next_number(&next)];
            body_take(into, &record);
        }
    }
}

void store_add_to(const struct store *store, const struct node *node, struct profile *profile,
                  struct body *into)
{
    uint64_t total = count_add(into->total, node->total);

    if (node->body)
        profile_add_body(profile, into, node->body);
    else
        unpack(store, node, into);
    into->total = total;
    into->has_total = true;
}

static void describe(struct node *node, const struct body *body)
{
    node->has_body = true;
    node->was_inlined = body->attributes & ATTRIBUTE_WAS_INLINED;
    node->locations = (uint16_t)MIN(body->lines.count, UINT16_MAX);
    node->total = body->total;
    node->calls = body->head ? body->head : body_entry_estimate(body);
}

/* Each is unpacked in turn into the same arrays. */
static void describe_packed(struct store *store)
{
    struct body body = {0};

    ARRAY_EACH(node, &store->nodes) {
        if ((*node)->body)
            continue;
        body = (struct body){.lines = body.lines, .targets = body.targets, .vtables = body.vtables};
        body.lines.count = body.targets.count = body.vtables.count = 0;
        unpack(store, *node, &body);
        body_settle(&body);
        describe(*node, &body);
    }
    array_deinit(&body.lines);
    array_deinit(&body.targets);
    array_deinit(&body.vtables);
}

void store_finish(struct store *store)
{
    buffer_add_uleb(&store->packed, END_OF_RUN);
    ARRAY_EACH(body, &store->rest.functions) {
        struct node *node = node_for(store, (*body)->callers, (*body)->name, (*body)->checksum);

        unpack(store, node, *body);
        node->body = *body;
    }
    profile_settle(&store->rest);
    describe_packed(store);
    ARRAY_EACH(node, &store->nodes)
        if ((*node)->body)
            describe(*node, (*node)->body);
}
