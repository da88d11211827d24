#include "filters/unwind/sites.h"

#include "common/base/hash.h"

struct known_shape {
    const struct function *key;
    const struct shape *shape;
};

struct known_calls {
    struct {
        const struct label *binary;
        const struct function *caller;
        const struct function *callee; /* NULL marks the caller as listed. */
    } key;
    size_t count;
    uint64_t last;
};

void sites_init(struct sites *sites, struct binary_set *binaries, struct keys *keys)
{
    *sites = (struct sites){.binaries = binaries,
                            .unknown = label_of(keys, text_of(UNKNOWN_BINARY)),
                            .recent = xcalloc(RECENT_SITES, sizeof *sites->recent),
                            .shapes = TABLE_OF(struct known_shape),
                            .calls = TABLE_OF(struct known_calls)};
}

void sites_deinit(struct sites *sites)
{
    array_deinit(&sites->all);
    index_deinit(&sites->index);
    free((void *)sites->recent);
    table_deinit(&sites->shapes);
    table_deinit(&sites->calls);
    arena_deinit(&sites->arena);
}

static struct function *callee_of(struct binary *binary, const struct instruction *instruction)
{
    if (instruction->kind != INSTRUCTION_CALL)
        return NULL;
    return binary_function_entered_at(binary, instruction->target);
}

/* Returns false if no instruction of a function starts at the address. */
static bool describe_in_function(struct sites *sites, struct site *site, struct binary *binary,
                                 uint64_t address)
{
    struct function *function = binary_function_at(binary, address);
    const struct instruction *instruction =
        function ? function_instruction_at(function, address) : NULL;

    if (!instruction)
        return false;
    struct known_shape *known = table_insert(&sites->shapes, (const void *)&function);
    if (!known->shape)
        known->shape = shape_of(function, &sites->arena);
    site->function = function;
    site->shape = known->shape;
    site->run = instruction->run;
    site->framed = known->shape->framed[instruction - function_instructions(function).items];
    site->kind = instruction->kind;
    site->is_entry = address == function->entry;
    site->callee = callee_of(binary, instruction);
    return true;
}

static struct site *find_or_add(struct sites *sites, struct place place, bool *is_new)
{
    uint64_t hash = hash_word(place.binary->id, place.address);
    struct index_search search = index_search(&sites->index, hash);

    while (index_next(&search)) {
        struct site *site = sites->all.items[search.position];

        if (site->place.address == place.address && site->place.binary == place.binary)
            return site;
    }
    struct site *site = arena_alloc(&sites->arena, sizeof *site);
    *site = (struct site){.place = place, .kind = INSTRUCTION_INVALID};
    index_add(&sites->index, hash, sites->all.count);
    array_push(&sites->all, site);
    *is_new = true;
    return site;
}

/* Describes a new site, then the call before it if that is new too, and so on. */
static void describe(struct sites *sites, struct site *site)
{
    struct placement placement = binary_set_place(sites->binaries, label_text(site->place.binary));
    uint64_t address;

    if (!placement_to_address(&placement, site->place.address, &address))
        return;
    for (bool is_new = true; is_new;) {
        const struct instruction *before = binary_instruction_before(placement.binary, address);
        struct instruction decoded;

        if (!describe_in_function(sites, site, placement.binary, address) &&
            binary_decode(placement.binary, address, &decoded))
            site->kind = decoded.kind;
        if (!before || !instruction_is_call(before))
            return;
        struct place place = {site->place.binary, site->place.address - before->size};
        is_new = false;
        struct site *call = find_or_add(sites, place, &is_new);
        site->call = call;
        site = call;
        address = before->address;
    }
}

const struct site *sites_look_up(struct sites *sites, struct place place)
{
    bool is_new = false;

    if (!place.binary)
        place = (struct place){sites->unknown, 0};
    struct site *site = find_or_add(sites, place, &is_new);
    if (is_new)
        describe(sites, site);
    return site;
}

static void list_calls(struct sites *sites, const struct label *binary, struct function *caller)
{
    struct instruction_list list = function_instructions(caller);

    table_insert(&sites->calls, &(struct known_calls){.key = {binary, caller, NULL}});
    for (size_t i = 0; i < list.count; i++) {
        const struct function *callee = callee_of(caller->binary, &list.items[i]);

        if (!callee)
            continue;
        struct known_calls *calls =
            table_insert(&sites->calls, &(struct known_calls){.key = {binary, caller, callee}});
        calls->count++;
        calls->last = list.items[i].address;
    }
}

struct direct_calls sites_calling(struct sites *sites, const struct label *binary,
                                  struct function *caller, const struct function *callee)
{
    if (!table_find(&sites->calls, &(struct known_calls){.key = {binary, caller, NULL}}))
        list_calls(sites, binary, caller);
    const struct known_calls *calls =
        table_find(&sites->calls, &(struct known_calls){.key = {binary, caller, callee}});
    struct placement placement = binary_set_place(sites->binaries, label_text(binary));
    struct place place = {binary, 0};

    if (!calls || !placement_to_recorded(&placement, calls->last, &place.address))
        return (struct direct_calls){0};
    return (struct direct_calls){calls->count, site_at(sites, place)};
}
