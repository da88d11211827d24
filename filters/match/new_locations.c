#include "filters/match/new_locations.h"

struct anchor_state {
    bool placed;
    uint32_t instances, last_instance; /* How many copies of the function have it. */
    uint32_t instance; /* Whose blocks stand for a new anchor; 0 until it has some. */
    size_t position;   /* In new_locations, once it has. */
};

static struct anchor_state *state_at(const struct anchors *new, struct anchor_state *states,
                                     struct location location)
{
    return &states[anchors_at(new, location) - new->items.items];
}

static bool repeats(const struct block_member *members, size_t i)
{
    return i && location_equal(members[i].location, members[i - 1].location);
}

/* An anchor that has other blocks too may owe its count to those. */
static struct block_peers choose_peers(const struct anchors *new, const struct anchor_state *states,
                                       const struct block_member *members, size_t count)
{
    struct block_peers peers = {0};

    for (size_t i = 0; i < count && peers.count < MAX_PEERS; i++) {
        const struct anchor *anchor = anchors_at(new, members[i].location);

        if (states[anchor - new->items.items].placed && !repeats(members, i) &&
            !(anchor->traits & TRAIT_LINE_ZERO) && anchor->home.block)
            peers.locations[peers.count++] = anchor->location;
    }
    return peers;
}

static const struct name *only_callee(const struct anchors *new, struct location location)
{
    struct call_list calls = anchors_calls_at(new, location);

    return calls.count == 1 && !calls.items[0].inlined ? calls.items[0].callee : NULL;
}

static void add_peers(struct new_location *anchor, const struct block_peers *peers)
{
    if (anchor->block_count < MAX_PEER_BLOCKS)
        anchor->blocks[anchor->block_count++] = *peers;
}

static void add_block(struct new_locations *items, const struct anchors *new,
                      struct anchor_state *states, const struct block_member *members, size_t count)
{
    struct block_peers peers = choose_peers(new, states, members, count);

    if (!peers.count)
        return;

    const struct anchor_state *peer = state_at(new, states, peers.locations[0]);

    for (size_t i = 0; i < count; i++) {
        struct location location = members[i].location;
        struct anchor_state *state = state_at(new, states, location);

        /* An anchor that most copies lack, such as a prologue, would be counted in all of them. */
        if (state->placed || repeats(members, i) || 2 * state->instances <= peer->instances)
            continue;
        if (!state->instance) {
            state->instance = members[i].block.instance;
            state->position = items->items.count;
            array_push(&items->items,
                       (struct new_location){location, .callee = only_callee(new, location)});
        }
        if (state->instance == members[i].block.instance)
            add_peers(&items->items.items[state->position], &peers);
    }
}

void new_locations_init(struct new_locations *items, const struct anchors *old, struct anchors *new,
                        const struct location_map *locations)
{
    struct anchor_state *states = xcalloc(new->items.count, sizeof *states);
    const struct block_member *members = new->block_members.items;

    *items = (struct new_locations){0};
    array_reserve(&items->items, 1);
    for (size_t i = 0; i < old->items.count; i++) {
        const struct anchor *anchor = anchors_at(new, locations->items[i].location);

        if (anchor && locations->items[i].known)
            states[anchor - new->items.items].placed = true;
    }
    anchors_sort_members(new);
    ARRAY_EACH(member, &new->block_members) {
        struct anchor_state *state = state_at(new, states, member->location);

        state->instances += state->last_instance != member->block.instance;
        state->last_instance = member->block.instance;
    }
    for (size_t first = 0, end = 0; first < new->block_members.count; first = end) {
        while (end < new->block_members.count &&
               memcmp(&members[end].block, &members[first].block, sizeof members->block) == 0)
            end++;
        add_block(items, new, states, &members[first], end - first);
    }
    free(states);
}

void new_locations_deinit(struct new_locations *items)
{
    array_deinit(&items->items);
}

static bool block_count(const struct block_peers *peers, const struct anchors *placed,
                        uint64_t *count)
{
    bool known = false;

    for (size_t i = 0; i < peers->count; i++) {
        const struct anchor *peer = anchors_at(placed, peers->locations[i]);

        if (peer && (!known || peer->count < *count)) {
            *count = peer->count;
            known = true;
        }
    }
    return known;
}

bool new_location_count(const struct new_location *anchor, const struct anchors *placed,
                        uint64_t *count)
{
    bool known = false;

    *count = 0;
    for (size_t i = 0; i < anchor->block_count; i++) {
        uint64_t in_block = 0;

        known |= block_count(&anchor->blocks[i], placed, &in_block);
        *count = MAX(*count, in_block);
    }
    return known;
}
