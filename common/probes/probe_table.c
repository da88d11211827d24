#include "common/probes/probe_table.h"

#include "common/base/range_map.h"
#include "common/intern/keys.h"
#include "common/probes/probe_reader.h"

struct hashed_symbol {
    uint64_t guid, address;
    size_t claimed; /* In the first of equal GUIDs: how many trees have asked for it. */
};

struct tree_finder {
    struct binary *binary;
    struct probe_reader reader;
    ARRAY(struct hashed_symbol) symbols; /* By GUID, then address. */
    uint64_t last_symbol, last_first_root;
    uint64_t address; /* Of the last probe; 0 while unknown. */
    bool absolute;    /* Steps then run on from one tree into the next. */
};

/* Stripping may leave these sections in the binary, in the debug file, or in both. */
static struct text section_contents(struct binary *binary, const char *name)
{
    const struct elf_file *file = &binary->file;

    if (!elf_file_section(file, name))
        file = binary_debug_file(binary);
    return elf_file_contents(file, elf_file_section(file, name));
}

bool binary_has_probes(struct binary *binary)
{
    return binary_probe_descriptors(binary).count > 0;
}

static int compare_descriptors(const void *left, const void *right)
{
    const struct probe_descriptor *a = left, *b = right;

    return a->guid != b->guid ? COMPARE(a->guid, b->guid) : COMPARE(a->name.data, b->name.data);
}

static void read_descriptors(struct binary *binary, struct probe_table *table)
{
    struct text section = section_contents(binary, ".pseudo_probe_desc");
    char *name = xasprintf("%s: .pseudo_probe_desc", binary->path);
    struct cursor cursor = cursor_over(name, section.data, section.size);
    size_t kept = 0;

    while (cursor_left(&cursor)) {
        struct probe_descriptor descriptor = {.guid = cursor_u64(&cursor, "a GUID")};

        descriptor.checksum = cursor_u64(&cursor, "a checksum");
        descriptor.name.size = cursor_uleb(&cursor, "a name's length");
        descriptor.name.data = (const char *)cursor_bytes(&cursor, descriptor.name.size, "a name");
        array_push(&table->descriptors, descriptor);
    }
    array_sort(&table->descriptors, compare_descriptors);
    ARRAY_EACH(descriptor, &table->descriptors)
        if (!kept || table->descriptors.items[kept - 1].guid != descriptor->guid)
            table->descriptors.items[kept++] = *descriptor;
    table->descriptors.count = kept;
    free(name);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct hashed_symbol *a = left, *b = right;

    return a->guid != b->guid ? COMPARE(a->guid, b->guid) : COMPARE(a->address, b->address);
}

static void hash_symbols(struct tree_finder *finder)
{
    struct symbol_list list = binary_symbols(finder->binary);

    for (size_t i = 0; i < list.count; i++)
        array_push(&finder->symbols,
                   (struct hashed_symbol){.guid = guid_of(text_of(list.items[i].name)),
                                          .address = list.items[i].address});
    array_sort(&finder->symbols, compare_symbols);
}

/* The address of the tree's symbol, or 0. Static functions of one name share a GUID, but their
 * trees lie in the order of their code, and those of one function lie together and differ in their
 * roots. */
static uint64_t claim_symbol(struct tree_finder *finder, uint64_t guid, uint64_t root)
{
    struct hashed_symbol *symbols = finder->symbols.items;
    size_t count = finder->symbols.count, first = COUNT_BELOW(guid, finder->symbols);

    if (first == count || symbols[first].guid != guid)
        return 0;
    if (guid != finder->last_symbol || root == finder->last_first_root) {
        symbols[first].claimed++;
        finder->last_symbol = guid;
        finder->last_first_root = root;
    }

    size_t next = first + symbols[first].claimed - 1;

    return next < count && symbols[next].guid == guid ? symbols[next].address : 0;
}

/* A suffix may have been added to the symbol since its probes were made. */
static bool is_named_after(const struct function *function, uint64_t guid)
{
    const struct probe_descriptor *descriptor = binary_probe_descriptor(function->binary, guid);
    struct text symbol = text_of(function->symbol);

    return descriptor && descriptor->name.size <= symbol.size &&
           memcmp(symbol.data, descriptor->name.data, descriptor->name.size) == 0;
}

/* Passes one tree. Returns the address of its first probe, or 0 if that is unknown. */
static uint64_t pass_tree(struct tree_finder *finder, struct probe_tree *tree)
{
    struct probe_node node = probe_reader_root(&finder->reader);
    uint64_t symbol = node.guid, first = 0;
    bool started = false;

    tree->root = node.guid;
    do {
        for (size_t i = 0; i < node.probe_count; i++) {
            struct encoded_probe probe = probe_reader_probe(&finder->reader);

            if (probe.form == PROBE_SENTINEL) {
                symbol = probe.value;
                tree->is_stray = true;
                continue;
            }
            finder->absolute |= probe.form == PROBE_ABSOLUTE;
            if (!started)
                tree->base = finder->address =
                    finder->absolute ? finder->address : claim_symbol(finder, symbol, tree->root);
            if (probe.form == PROBE_ABSOLUTE)
                finder->address = probe.value;
            else if (finder->address)
                finder->address += probe.value;
            first = started ? first : finder->address;
            started = true;
        }
    } while (probe_reader_next_node(&finder->reader, &node));
    return first;
}

static int compare_trees(const void *left, const void *right)
{
    const struct probe_tree *a = left, *b = right;

    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return a->is_stray != b->is_stray ? COMPARE(a->is_stray, b->is_stray)
                                      : COMPARE(a->position, b->position);
}

static void find_trees(struct binary *binary, struct probe_table *table)
{
    struct tree_finder finder = {.binary = binary, .reader.cursor = table->section};

    hash_symbols(&finder);
    while (cursor_left(&finder.reader.cursor)) {
        struct probe_tree tree = {.position = finder.reader.cursor.position};
        uint64_t first = pass_tree(&finder, &tree);
        const struct function *function =
            binary_function_at(binary, finder.absolute ? first : tree.base);

        if (function) {
            tree.function = function->number;
            tree.is_stray = tree.is_stray && !is_named_after(function, tree.root);
            array_push(&table->trees, tree);
        }
    }
    array_sort(&table->trees, compare_trees);
    array_deinit(&finder.symbols);
    array_deinit(&finder.reader.children_left);
}

static void probe_table_free(void *data)
{
    struct probe_table *table = data;

    array_deinit(&table->descriptors);
    array_deinit(&table->trees);
    free(table->section_name);
}

const struct probe_table *binary_probe_table(struct binary *binary)
{
    if (binary->probes)
        return binary->probes;

    struct probe_table *table = binary->probes =
        binary_attach(binary, sizeof *table, probe_table_free);
    struct text section = section_contents(binary, ".pseudo_probe");

    table->section_name = xasprintf("%s: .pseudo_probe", binary->path);
    table->section = cursor_over(table->section_name, section.data, section.size);
    if (section.size) {
        read_descriptors(binary, table);
        find_trees(binary, table);
    }
    return table;
}

struct probe_descriptor_list binary_probe_descriptors(struct binary *binary)
{
    const struct probe_table *table = binary_probe_table(binary);

    return (struct probe_descriptor_list){table->descriptors.items, table->descriptors.count};
}

const struct probe_descriptor *binary_probe_descriptor(struct binary *binary, uint64_t guid)
{
    struct probe_descriptor_list list = binary_probe_descriptors(binary);
    size_t i = COUNT_BELOW(guid, list);

    return i < list.count && list.items[i].guid == guid ? &list.items[i] : NULL;
}
