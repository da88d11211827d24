#include "common/code/functions.h"

#include "common/base/hash.h"
#include "common/base/index.h"
#include "common/base/range_map.h"
#include "common/code/symbols.h"
#include "common/dwarf/units.h"

struct function_table {
    struct symbol_table symbols;
    ARRAY(struct function) functions;
    struct range_map map; /* To positions in functions. */
};

/* Removes a last component such as ".part.3", where `marker` is ".part". */
static bool take_numbered_suffix(struct text *name, const char *marker)
{
    struct text before, number;

    if (!text_split_last(*name, '.', &before, &number) || !text_take_suffix(&before, marker) ||
        !before.size)
        return false;
    *name = before;
    return true;
}

/* clang splits a coroutine only after it has applied the profile. */
static bool take_coroutine_suffix(struct text *name)
{
    static const char *const suffixes[] = {".resume", ".destroy", ".cleanup", ".noalloc"};

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        struct text stem = *name;

        /* GCC's f.Frame.destroy is a function of its own from the start. */
        if (text_take_suffix(&stem, suffixes[i]) && stem.size &&
            !memmem(stem.data, stem.size, ".Frame", 6)) {
            *name = stem;
            return true;
        }
    }
    return false;
}

bool function_resumes_coroutine(const struct function *function)
{
    struct text name = text_of(function->symbol);

    take_numbered_suffix(&name, ".llvm");
    return !text_take_suffix(&name, ".noalloc") && take_coroutine_suffix(&name);
}

struct text canonical_name(const char *symbol)
{
    struct text name = text_of(symbol);

    take_numbered_suffix(&name, ".llvm");
    take_numbered_suffix(&name, ".memprof");
    take_numbered_suffix(&name, ".part");
    take_coroutine_suffix(&name);
    return name;
}

/* Finds symbols by name and file. Each name also stands under ANY_FILE. */
struct symbol_finder {
    const struct symbol_table *table;
    struct index index;
};

static const uint32_t ANY_FILE = UINT32_MAX;

static uint64_t hash_symbol(struct text name, uint32_t file)
{
    return hash_word(hash_bytes(name.data, name.size), file);
}

static const struct symbol *find_symbol(const struct symbol_finder *finder, struct text name,
                                        uint32_t file)
{
    struct index_search search = index_search(&finder->index, hash_symbol(name, file));

    while (index_next(&search)) {
        const struct symbol *symbol = &finder->table->symbols.items[search.position];

        if ((file == ANY_FILE || symbol->file == file) && text_is(name, symbol->name))
            return symbol;
    }
    return NULL;
}

static void index_symbols(struct symbol_finder *finder)
{
    for (size_t i = 0; i < finder->table->symbols.count; i++) {
        const struct symbol *symbol = &finder->table->symbols.items[i];
        struct text name = text_of(symbol->name);

        if (!find_symbol(finder, name, symbol->file))
            index_add(&finder->index, hash_symbol(name, symbol->file), i);
        if (!find_symbol(finder, name, ANY_FILE))
            index_add(&finder->index, hash_symbol(name, ANY_FILE), i);
    }
}

static bool take_part_suffix(struct text *name)
{
    return text_take_suffix(name, ".cold") || text_take_suffix(name, ".eh") ||
           take_numbered_suffix(name, ".__part");
}

static bool in_one_subprogram(struct binary *binary, uint64_t a, uint64_t b)
{
    struct subprogram first, second;

    return binary_subprogram_at(binary, a, &first) && binary_subprogram_at(binary, b, &second) &&
           first.die.addr == second.die.addr;
}

/* The symbol of the function that this one was split from, or NULL. */
static const struct symbol *owner_of(struct binary *binary, struct symbol_finder *finder,
                                     const struct symbol *part)
{
    struct text name = text_of(part->name);
    /* f.cold.1 is a part to GCC 8, but to clang a function that f calls. */
    bool doubtful = take_numbered_suffix(&name, ".cold");

    if (!doubtful && !take_part_suffix(&name))
        return NULL;
    if (!finder->index.count)
        index_symbols(finder);

    const struct symbol *owner = find_symbol(finder, name, part->file);

    if (!owner)
        owner = find_symbol(finder, name, 0);
    if (!owner)
        owner = find_symbol(finder, name, ANY_FILE);
    if (!owner || (doubtful && !in_one_subprogram(binary, owner->address, part->address)))
        return NULL;
    return owner;
}

struct function_part {
    uint64_t entry; /* Of the function that it belongs to. */
    const struct symbol *symbol;
};

static int compare_parts(const void *left, const void *right)
{
    const struct function_part *a = left, *b = right;

    return a->entry != b->entry ? COMPARE(a->entry, b->entry) : COMPARE(a->symbol, b->symbol);
}

/* The pieces are those of one function, by address. */
static void add_function(struct binary *binary, const struct function_part *parts, size_t count)
{
    struct function_table *table = binary->functions;
    struct address_range *ranges = arena_alloc(&binary->arena, count * sizeof *ranges);
    const struct symbol *body = parts[0].symbol;

    for (size_t i = 0; i < count; i++) {
        const struct symbol *symbol = parts[i].symbol;

        if (symbol->address == parts[i].entry)
            body = symbol;
        ranges[i] = (struct address_range){symbol->address, symbol->address + symbol->size};
        range_map_add(&table->map, ranges[i].start, ranges[i].end, table->functions.count);
    }
    array_push(&table->functions, (struct function){.binary = binary,
                                                    .symbol = body->name,
                                                    .entry = body->address,
                                                    .is_static = body->is_static,
                                                    .ranges = ranges,
                                                    .range_count = count,
                                                    .number = table->functions.count});
}

static void gather_functions(struct binary *binary)
{
    struct function_table *table = binary->functions;
    struct symbol_finder finder = {.table = &table->symbols};
    ARRAY(struct function_part) parts = {0};

    ARRAY_EACH(symbol, &table->symbols.symbols) {
        if (parts.count && array_last(&parts).symbol->address == symbol->address)
            continue;

        const struct symbol *owner = owner_of(binary, &finder, symbol);

        array_push(&parts, (struct function_part){(owner ? owner : symbol)->address, symbol});
    }
    array_sort(&parts, compare_parts);
    for (size_t first = 0, next = 0; first < parts.count; first = next) {
        while (next < parts.count && parts.items[next].entry == parts.items[first].entry)
            next++;
        add_function(binary, &parts.items[first], next - first);
    }
    range_map_seal(&table->map);
    index_deinit(&finder.index);
    array_deinit(&parts);
}

static void function_table_free(void *data)
{
    struct function_table *table = data;

    ARRAY_EACH(function, &table->functions)
        free(function->instructions);
    array_deinit(&table->functions);
    array_deinit(&table->symbols.symbols);
    range_map_deinit(&table->map);
}

static struct function_table *function_table_of(struct binary *binary)
{
    if (!binary->functions) {
        binary->functions = binary_attach(binary, sizeof *binary->functions, function_table_free);
        read_symbols(binary, &binary->functions->symbols);
        gather_functions(binary);
    }
    return binary->functions;
}

struct function_list binary_functions(struct binary *binary)
{
    struct function_table *table = function_table_of(binary);

    return (struct function_list){table->functions.items, table->functions.count};
}

struct symbol_list binary_symbols(struct binary *binary)
{
    const struct symbol_table *table = &function_table_of(binary)->symbols;

    return (struct symbol_list){table->symbols.items, table->symbols.count};
}

bool binary_is_flow_sensitive(struct binary *binary)
{
    return function_table_of(binary)->symbols.flow_sensitive;
}

struct function *binary_function_at(struct binary *binary, uint64_t address)
{
    struct function_table *table = function_table_of(binary);
    const struct mapped_range *range = range_map_find(&table->map, address);

    return range ? &table->functions.items[range->value] : NULL;
}

struct function *binary_function_entered_at(struct binary *binary, uint64_t address)
{
    struct function *function = binary_function_at(binary, address);

    return function && function->entry == address ? function : NULL;
}

struct text symbol_stem(const char *symbol)
{
    static const char unique[] = ".__uniq.";
    const char *end = strchrnul(symbol + 1, '.');

    if (strncmp(end, unique, strlen(unique)) == 0)
        end = strchrnul(end + strlen(unique), '.');
    return (struct text){symbol, (size_t)(end - symbol)};
}

static void link_namesakes(struct function_table *table)
{
    struct index stems = {0};

    ARRAY_EACH(function, &table->functions) {
        struct text stem = symbol_stem(function->symbol);
        uint64_t hash = hash_bytes(stem.data, stem.size);
        struct index_search search = index_search(&stems, hash);

        while (!function->namesake && index_next(&search)) {
            struct function *first = &table->functions.items[search.position];

            if (text_equal(stem, symbol_stem(first->symbol))) {
                function->namesake = first->namesake;
                first->namesake = function;
            }
        }
        if (!function->namesake) {
            function->namesake = function;
            index_add(&stems, hash, function->number);
        }
    }
    index_deinit(&stems);
}

struct function *function_next_namesake(struct function *function)
{
    if (!function->namesake)
        link_namesakes(function->binary->functions);
    return function->namesake;
}
