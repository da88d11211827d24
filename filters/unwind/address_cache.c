#include "filters/unwind/address_cache.h"

#include "common/base/hash.h"

struct known_analysis {
    const struct function *key;
    const struct frame_analysis *analysis;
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

void address_cache_init(struct address_cache *cache, struct binary_set *binaries, struct keys *keys)
{
    *cache = (struct address_cache){.binaries = binaries,
                                    .unknown = label_of(keys, text_of(UNKNOWN_BINARY)),
                                    .recent = xcalloc(RECENT_ADDRESSES, sizeof *cache->recent),
                                    .analyses = TABLE_OF(struct known_analysis),
                                    .calls = TABLE_OF(struct known_calls)};
}

void address_cache_deinit(struct address_cache *cache)
{
    array_deinit(&cache->all);
    index_deinit(&cache->index);
    free((void *)cache->recent);
    table_deinit(&cache->analyses);
    table_deinit(&cache->calls);
    arena_deinit(&cache->arena);
}

static struct function *callee_of(struct binary *binary, const struct instruction *instruction)
{
    if (instruction->kind != INSTRUCTION_CALL)
        return NULL;
    return binary_function_entered_at(binary, instruction->target);
}

/* Returns false if no instruction of a function starts at the address. */
static bool describe_in_function(struct address_cache *cache, struct address_info *info,
                                 struct binary *binary, uint64_t address)
{
    struct function *function = binary_function_at(binary, address);
    const struct instruction *instruction =
        function ? function_instruction_at(function, address) : NULL;

    if (!instruction)
        return false;
    struct known_analysis *known = table_insert(&cache->analyses, (const void *)&function);
    if (!known->analysis)
        known->analysis = analyze_frames(function, &cache->arena);
    info->function = function;
    info->analysis = known->analysis;
    info->run = instruction->run;
    info->framed = known->analysis->framed[instruction - function_instructions(function).items];
    info->kind = instruction->kind;
    info->is_entry = address == function->entry;
    info->callee = callee_of(binary, instruction);
    return true;
}

static struct address_info *find_or_add(struct address_cache *cache, struct code_address at,
                                        bool *is_new)
{
    uint64_t hash = hash_word(at.binary->id, at.address);
    struct index_search search = index_search(&cache->index, hash);

    while (index_next(&search)) {
        struct address_info *info = cache->all.items[search.position];

        if (info->at.address == at.address && info->at.binary == at.binary)
            return info;
    }
    struct address_info *info = arena_alloc(&cache->arena, sizeof *info);
    *info = (struct address_info){.at = at, .kind = INSTRUCTION_INVALID};
    index_add(&cache->index, hash, cache->all.count);
    array_push(&cache->all, info);
    *is_new = true;
    return info;
}

/* Describes a new address, then the call before it if that is new too, and so on. */
static void describe(struct address_cache *cache, struct address_info *info)
{
    struct binary_mapping mapping = binary_set_map(cache->binaries, label_text(info->at.binary));
    uint64_t address;

    if (!mapping_to_address(&mapping, info->at.address, &address))
        return;
    for (bool is_new = true; is_new;) {
        const struct instruction *before = binary_instruction_before(mapping.binary, address);
        struct instruction decoded;

        if (!describe_in_function(cache, info, mapping.binary, address) &&
            binary_decode(mapping.binary, address, &decoded))
            info->kind = decoded.kind;
        if (!before || !instruction_is_call(before))
            return;
        struct code_address at = {info->at.binary, info->at.address - (address - before->address)};
        is_new = false;
        struct address_info *call = find_or_add(cache, at, &is_new);
        info->call = call;
        info = call;
        address = before->address;
    }
}

const struct address_info *address_cache_look_up(struct address_cache *cache,
                                                 struct code_address at)
{
    bool is_new = false;

    if (!at.binary)
        at = (struct code_address){cache->unknown, 0};
    struct address_info *info = find_or_add(cache, at, &is_new);
    if (is_new)
        describe(cache, info);
    return info;
}

static void list_calls(struct address_cache *cache, const struct label *binary,
                       struct function *caller)
{
    struct instruction_list list = function_instructions(caller);

    table_insert(&cache->calls, &(struct known_calls){.key = {binary, caller, NULL}});
    for (size_t i = 0; i < list.count; i++) {
        const struct function *callee = callee_of(caller->binary, &list.items[i]);

        if (!callee)
            continue;
        struct known_calls *calls =
            table_insert(&cache->calls, &(struct known_calls){.key = {binary, caller, callee}});
        calls->count++;
        calls->last = list.items[i].address;
    }
}

struct direct_calls address_cache_calling(struct address_cache *cache, const struct label *binary,
                                          struct function *caller, const struct function *callee)
{
    if (!table_find(&cache->calls, &(struct known_calls){.key = {binary, caller, NULL}}))
        list_calls(cache, binary, caller);
    const struct known_calls *calls =
        table_find(&cache->calls, &(struct known_calls){.key = {binary, caller, callee}});
    struct binary_mapping mapping = binary_set_map(cache->binaries, label_text(binary));
    struct code_address at = {binary, 0};

    if (!calls || !mapping_to_recorded(&mapping, calls->last, &at.address))
        return (struct direct_calls){0};
    return (struct direct_calls){calls->count, address_info_at(cache, at)};
}
