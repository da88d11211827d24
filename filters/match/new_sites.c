#include "filters/match/new_sites.h"

struct site_state {
    bool placed;
    uint32_t instances, last_instance; /* How many copies of the function have it. */
    uint32_t instance;                 /* Whose blocks stand for a new site; 0 until it has some. */
    size_t position;                   /* In new_sites, once it has. */
};

static int compare_memberships(const void *left, const void *right)
{
    const struct membership *a = left, *b = right;

    if (a->block.instance != b->block.instance)
        return COMPARE(a->block.instance, b->block.instance);
    return a->block.block != b->block.block ? COMPARE(a->block.block, b->block.block)
                                            : location_compare(a->location, b->location);
}

static struct site_state *state_at(const struct outline *new, struct site_state *states,
                                   struct location location)
{
    return &states[outline_site(new, location) - new->sites.items];
}

static bool repeats(const struct membership *members, size_t i)
{
    return i && location_equal(members[i].location, members[i - 1].location);
}

/* A site that has other blocks too may owe its count to those. */
static struct mates choose_mates(const struct outline *new, const struct site_state *states,
                                 const struct membership *members, size_t count)
{
    struct mates mates = {0};

    for (size_t i = 0; i < count && mates.count < NEW_SITE_MAX_MATES; i++) {
        const struct site *site = outline_site(new, members[i].location);

        if (states[site - new->sites.items].placed && !repeats(members, i) &&
            !(site->traits & TRAIT_LINE_ZERO) && site->home.block)
            mates.locations[mates.count++] = site->location;
    }
    return mates;
}

static const struct name *only_callee(const struct outline *new, struct location location)
{
    struct call_list calls = outline_calls_at(new, location);

    return calls.count == 1 && !calls.items[0].inlined ? calls.items[0].callee : NULL;
}

static void add_mates(struct new_site *site, const struct mates *mates)
{
    if (site->block_count < NEW_SITE_MAX_BLOCKS)
        site->blocks[site->block_count++] = *mates;
}

static void add_block(struct new_sites *sites, const struct outline *new, struct site_state *states,
                      const struct membership *members, size_t count)
{
    struct mates mates = choose_mates(new, states, members, count);

    if (!mates.count)
        return;

    const struct site_state *mate = state_at(new, states, mates.locations[0]);

    for (size_t i = 0; i < count; i++) {
        struct location location = members[i].location;
        struct site_state *state = state_at(new, states, location);

        /* A site that most copies lack, such as a prologue, would be counted in all of them. */
        if (state->placed || repeats(members, i) || 2 * state->instances <= mate->instances)
            continue;
        if (!state->instance) {
            state->instance = members[i].block.instance;
            state->position = sites->sites.count;
            array_push(&sites->sites,
                       (struct new_site){location, .callee = only_callee(new, location)});
        }
        if (state->instance == members[i].block.instance)
            add_mates(&sites->sites.items[state->position], &mates);
    }
}

void new_sites_init(struct new_sites *sites, const struct outline *old, struct outline *new,
                    const struct placement *placement)
{
    struct site_state *states = xcalloc(new->sites.count, sizeof *states);
    const struct membership *members = new->memberships.items;

    *sites = (struct new_sites){0};
    array_reserve(&sites->sites, 1);
    for (size_t i = 0; i < old->sites.count; i++) {
        const struct site *site = outline_site(new, placement->destinations[i].location);

        if (site && placement->destinations[i].known)
            states[site - new->sites.items].placed = true;
    }
    array_sort(&new->memberships, compare_memberships);
    ARRAY_EACH(member, &new->memberships) {
        struct site_state *state = state_at(new, states, member->location);

        state->instances += state->last_instance != member->block.instance;
        state->last_instance = member->block.instance;
    }
    for (size_t first = 0, end = 0; first < new->memberships.count; first = end) {
        while (end < new->memberships.count &&
               memcmp(&members[end].block, &members[first].block, sizeof members->block) == 0)
            end++;
        add_block(sites, new, states, &members[first], end - first);
    }
    free(states);
}

void new_sites_deinit(struct new_sites *sites)
{
    array_deinit(&sites->sites);
}

static bool block_count(const struct mates *mates, const struct outline *placed, uint64_t *count)
{
    bool known = false;

    for (size_t i = 0; i < mates->count; i++) {
        const struct site *mate = outline_site(placed, mates->locations[i]);

        if (mate && (!known || mate->count < *count)) {
            *count = mate->count;
            known = true;
        }
    }
    return known;
}

bool new_site_count(const struct new_site *site, const struct outline *placed, uint64_t *count)
{
    bool known = false;

    *count = 0;
    for (size_t i = 0; i < site->block_count; i++) {
        uint64_t in_block = 0;

        known |= block_count(&site->blocks[i], placed, &in_block);
        *count = MAX(*count, in_block);
    }
    return known;
}
