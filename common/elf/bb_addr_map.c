#include "common/elf/bb_addr_map.h"

enum { SHT_LLVM_BB_ADDR_MAP = 0x6fff4c0a };
enum { OLDEST_VERSION = 2, NEWEST_VERSION = 5, FIRST_WITH_WIDE_FEATURES = 5 };

/* Each function says which optional fields it has. */
enum bb_feature {
    FEATURE_ENTRY_COUNT = 1,
    FEATURE_FREQUENCIES = 2,
    FEATURE_PROBABILITIES = 4,
    FEATURE_SEVERAL_RANGES = 8,
    FEATURE_OMITS_BLOCKS = 16,
    FEATURE_CALL_SITES = 32,
    FEATURE_HASHES = 64,
    FEATURE_POST_LINK_COUNTS = 128,
    KNOWN_FEATURES = 255,
};

static uint64_t advance(struct cursor *cursor, uint64_t address, const char *field)
{
    if (__builtin_add_overflow(address, cursor_uleb32(cursor, field), &address))
        cursor_fail(cursor, "%s leads past the last address", field);
    return address;
}

static unsigned read_features(struct cursor *cursor)
{
    unsigned version = cursor_u8(cursor, "the version");

    if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        cursor_fail(cursor, "the map has version %u, and only %d to %d are known; %s", version,
                    OLDEST_VERSION, NEWEST_VERSION,
                    version < OLDEST_VERSION ? "build with a newer clang" : "update profpipe");
    unsigned features = version < FIRST_WITH_WIDE_FEATURES ? cursor_u8(cursor, "the features")
                                                           : cursor_u16(cursor, "the features");
    if (features & ~(unsigned)KNOWN_FEATURES)
        cursor_fail(cursor, "the map has unknown features (%#x); update profpipe", features);
    return features;
}

/* Each offset counts from the address before it: a block's end or start, or a call's end. */
static struct bb_entry read_block(struct cursor *cursor, unsigned features, uint64_t previous_end)
{
    struct bb_entry block = {.id = cursor_uleb32(cursor, "a block's id")};

    block.start = block.end = advance(cursor, previous_end, "a block's offset");
    if (features & FEATURE_CALL_SITES)
        for (uint32_t left = cursor_uleb32(cursor, "the number of calls"); left > 0; left--)
            block.end = advance(cursor, block.end, "a call's offset");
    block.end = advance(cursor, block.end, "a block's size");
    block.flags = cursor_uleb32(cursor, "a block's flags");
    if (features & FEATURE_HASHES)
        cursor_u64(cursor, "a block's hash");
    return block;
}

/* The compiler's own estimates of the counts follow the blocks. */
static void skip_analysis(struct cursor *cursor, unsigned features, uint64_t block_count)
{
    if (features & FEATURE_ENTRY_COUNT)
        cursor_uleb(cursor, "the entry count");
    for (; features & (FEATURE_FREQUENCIES | FEATURE_PROBABILITIES) && block_count; block_count--) {
        if (features & FEATURE_FREQUENCIES)
            cursor_uleb(cursor, "a block's frequency");
        if (features & FEATURE_POST_LINK_COUNTS)
            cursor_uleb(cursor, "a block's count");
        if (!(features & FEATURE_PROBABILITIES))
            continue;
        for (uint32_t left = cursor_uleb32(cursor, "the number of successors"); left > 0; left--) {
            cursor_uleb(cursor, "a successor's id");
            cursor_uleb(cursor, "a successor's probability");
            if (features & FEATURE_POST_LINK_COUNTS)
                cursor_uleb(cursor, "a successor's count");
        }
    }
}

/* A function that was split into sections has a range of blocks for each. */
static void read_function(struct cursor *cursor, bb_entry_array *blocks)
{
    unsigned features = read_features(cursor);
    uint32_t ranges =
        features & FEATURE_SEVERAL_RANGES ? cursor_uleb32(cursor, "the number of ranges") : 1;
    uint64_t block_count = 0;

    for (blocks->count = 0; ranges > 0; ranges--) {
        uint64_t end = cursor_u64(cursor, "a range's address");
        uint32_t count = cursor_uleb32(cursor, "the number of blocks");

        block_count += count;
        for (; count > 0 && !(features & FEATURE_OMITS_BLOCKS); count--) {
            array_push(blocks, read_block(cursor, features, end));
            end = array_last(blocks).end;
        }
    }
    skip_analysis(cursor, features, block_count);
}

static void index_section(struct bb_addr_map *map, struct text contents)
{
    struct cursor cursor = cursor_over(map->name, contents.data, contents.size);
    bb_entry_array blocks = {0};

    while (cursor_left(&cursor)) {
        struct cursor start = cursor;

        read_function(&cursor, &blocks);
        if (blocks.count)
            ((struct bb_function *)table_insert(&map->functions, &blocks.items->start))->cursor =
                start;
    }
    array_deinit(&blocks);
}

/* Stripping moves the map to the debug file. A kernel module has a section for each function. */
void bb_addr_map_open(struct bb_addr_map *map, struct binary *binary)
{
    const struct elf_file *file = elf_file_section_of_type(&binary->file, SHT_LLVM_BB_ADDR_MAP)
                                      ? &binary->file
                                      : binary_debug_file(binary);

    *map = (struct bb_addr_map){TABLE_OF(struct bb_function),
                                xasprintf("%s: .llvm_bb_addr_map", file->path)};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf_file_section_header(file, section);

        if (header->sh_type != SHT_LLVM_BB_ADDR_MAP)
            continue;
        if (header->sh_flags & SHF_COMPRESSED)
            fail("%s is compressed; leave it out of the linker's --compress-sections", map->name);
        index_section(map, elf_file_contents(file, section));
    }
}

void bb_addr_map_close(struct bb_addr_map *map)
{
    table_deinit(&map->functions);
    free(map->name);
}

void bb_addr_map_blocks(const struct bb_addr_map *map, uint64_t entry, bb_entry_array *blocks)
{
    const struct bb_function *function = table_find(&map->functions, &entry);

    blocks->count = 0;
    if (function) {
        struct cursor cursor = function->cursor;

        read_function(&cursor, blocks);
    }
}
