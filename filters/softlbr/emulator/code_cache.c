#include "filters/softlbr/emulator/code_cache.h"

enum {
    MAX_CONDITIONALS = 4, /* Code behind more of them is seldom reached. */
    MAX_ORIGINAL_SIZE = MAX_BLOCK_INSTRUCTIONS * MAX_INSTRUCTION_SIZE,
    MAX_BLOCK_SIZE = (MAX_BLOCK_INSTRUCTIONS + 1) * MAX_TRANSLATION_SIZE,
    ROOM_FOR_A_BURST = CODE_CAPACITY / 8,
};

struct translated_block {
    uint64_t key; /* Its address. */
    const uint8_t *code;
    uint32_t original, original_size;
};

struct filled_slot {
    uint64_t key;       /* Its position. */
    uint64_t code_hash; /* Of the region that its block was last compared with. */
};

static uint32_t add_exit(struct code_cache *cache, struct block_exit exit)
{
    array_push(&cache->exits, exit);
    return (uint32_t)cache->exits.count - 1;
}

static void empty(struct code_cache *cache)
{
    code_cache_doubt_all(cache);
    cache->next = machine_first_code(cache->machine);
    table_deinit(&cache->by_address);
    cache->exits.count = 0;
    cache->models.count = 0;
    cache->originals.size = 0;
    while (cache->exits.count < FIRST_BLOCK_EXIT)
        add_exit(cache, (struct block_exit){.kind = EXIT_ONWARD, .is_confirmed = true});
}

void code_cache_init(struct code_cache *cache, struct machine *machine)
{
    *cache = (struct code_cache){.machine = machine,
                                 .by_address = TABLE_OF(struct translated_block),
                                 .filled = TABLE_OF(struct filled_slot)};
    array_reserve(&cache->models, 1);
    empty(cache);
}

static size_t room_left(const struct code_cache *cache)
{
    return CODE_CAPACITY - (size_t)(cache->next - cache->machine->code);
}

void code_cache_make_room(struct code_cache *cache)
{
    if (room_left(cache) < ROOM_FOR_A_BURST)
        empty(cache);
}

void code_cache_doubt_variable(struct code_cache *cache)
{
    ARRAY_EACH(position, &cache->variable_code)
        machine_clear_slot(cache->machine, &cache->machine->lookup[*position]);
    cache->variable_code.count = 0;
}

/* A block stays where these regions have nothing at all, since only a crash could lead there. Two
 * programs at different addresses then do not drive each other out. */
void code_cache_doubt_foreign(struct code_cache *cache, struct memory_regions regions)
{
    TABLE_EACH(struct filled_slot, filled, &cache->filled) {
        struct lookup_slot *slot = &cache->machine->lookup[filled->key];
        const struct memory_region *region = regions_find(regions, slot->key);

        if (region && region->code_hash != filled->code_hash)
            machine_clear_slot(cache->machine, slot);
    }
}

void code_cache_doubt_all(struct code_cache *cache)
{
    TABLE_EACH(struct filled_slot, filled, &cache->filled)
        machine_clear_slot(cache->machine, &cache->machine->lookup[filled->key]);
    table_deinit(&cache->filled);
}

/* Returns the address after the last instruction that it took. */
static uint64_t translate_block(struct code_cache *cache, struct snapshot *snapshot,
                                uint64_t address)
{
    struct block_exit exit = {.models = (uint32_t)cache->models.count};
    struct translation next;
    int conditionals = 0;

    for (uint8_t *code = cache->next;
         exit.instructions < MAX_BLOCK_INSTRUCTIONS && conditionals < MAX_CONDITIONALS &&
         translate_instruction(snapshot, address, (uint32_t)cache->exits.count, &code, &next);) {
        /* It gets a block of its own, so that a step accounts for what comes before it. */
        if (next.ends_run && exit.instructions)
            break;
        cache->next = code;
        exit.from = address;
        exit.kind = next.kind;
        exit.length = next.length;
        exit.instructions++;
        exit.may_switch_stacks |= next.may_switch_stacks;
        array_push(&cache->models, next.model);
        buffer_add(&cache->originals, next.original, next.length);
        address += next.length;
        if (next.kind != EXIT_ONWARD)
            add_exit(cache, exit);
        if (next.kind == EXIT_CONDITIONAL)
            conditionals++;
        else if (next.kind != EXIT_ONWARD || next.ends_run)
            return address;
    }
    exit.kind = EXIT_ONWARD;
    if (exit.instructions)
        translate_jump(cache->machine, address, add_exit(cache, exit), &cache->next);
    return address;
}

static bool is_current(const struct code_cache *cache, struct snapshot *snapshot,
                       const struct translated_block *block)
{
    uint8_t bytes[MAX_ORIGINAL_SIZE];

    return block->original_size &&
           snapshot_read(snapshot, block->key, bytes, block->original_size) &&
           memcmp(bytes, cache->originals.data + block->original, block->original_size) == 0;
}

static void fill_slot(struct code_cache *cache, const struct translated_block *block,
                      const struct memory_region *region)
{
    struct lookup_slot *slot = machine_lookup_slot(cache->machine, block->key);
    uint64_t position = (uint64_t)(slot - cache->machine->lookup);
    struct filled_slot *filled = table_insert(&cache->filled, &position);

    *slot = (struct lookup_slot){block->key, block->code};
    filled->code_hash = region->code_hash;
    if (!region->is_constant)
        array_push(&cache->variable_code, (uint32_t)position);
}

const uint8_t *code_cache_find(struct code_cache *cache, struct snapshot *snapshot,
                               uint64_t address)
{
    const struct memory_region *region = regions_find(snapshot->regions, address);
    const struct lookup_slot *slot = machine_lookup_slot(cache->machine, address);

    snapshot->met_unmapped |= !region;
    if (!region || !region->code_hash || room_left(cache) < MAX_BLOCK_SIZE)
        return NULL;
    if (slot->key == address)
        return slot->code;
    struct translated_block *block = table_insert(&cache->by_address, &address);
    if (!is_current(cache, snapshot, block)) {
        block->code = cache->next;
        block->original = (uint32_t)cache->originals.size;
        block->original_size = (uint32_t)(translate_block(cache, snapshot, address) - address);
    }
    if (!block->original_size)
        return NULL;
    fill_slot(cache, block, region);
    return block->code;
}
