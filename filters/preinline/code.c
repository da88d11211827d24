#include "filters/preinline/code.h"

#include "common/base/hash.h"
#include "common/binary/probes.h"
#include "common/binary/source.h"

/* Callers further out than this seldom change an inlinee's size. */
enum { MATCHED_CALLERS = 3 };

struct size {
    uint64_t key; /* A hash of the function and some of its callers. */
    uint64_t bytes, copies;
};

struct home {
    uint64_t key;              /* A function's GUID. */
    const void *binary, *unit; /* Only ever compared. */
};

struct definition {
    struct {
        uint64_t guid;
        const void *unit;
    } key;
};

/* A function's body or an inlinee in it, from probes or from DWARF. */
struct copy {
    uint64_t guid;
    uint32_t caller; /* A position in the list, whose first item is the body. */
    struct location site;
    uint64_t bytes;
};

typedef ARRAY(struct copy) copy_array;

void code_init(struct code *code)
{
    *code = (struct code){TABLE_OF(struct size), TABLE_OF(struct home), TABLE_OF(struct definition),
                          false};
}

void code_deinit(struct code *code)
{
    table_deinit(&code->sizes);
    table_deinit(&code->homes);
    table_deinit(&code->definitions);
}

static uint64_t out_of_line(uint64_t guid)
{
    return hash_word(guid, 0);
}

static uint64_t called_from(uint64_t key, uint64_t caller, struct location site)
{
    return hash_word(hash_word(key, caller), location_word(site));
}

/* The bytes up to the next probe belong to the scope of this one. */
static void measure_by_probes(struct function *function, copy_array *copies)
{
    const struct function_probes *probes = function_probes(function);

    if (!probes)
        return;
    array_reserve(copies, probes->scope_count);
    for (size_t i = 0; i < probes->scope_count; i++) {
        const struct probe_scope *scope = &probes->scopes[i];

        array_push(copies, (struct copy){scope->descriptor->guid,
                                         scope->caller ? scope->caller->number : 0,
                                         {scope->call_index, 0},
                                         0});
    }
    for (size_t part = 0; part < function->range_count; part++) {
        struct address_range range = function->ranges[part];
        struct probe_list list = function_probes_between(function, range.start, range.end - 1);
        uint32_t scope = 0;

        for (size_t i = 0; i < list.count; i++) {
            copies->items[scope].bytes += list.items[i].address - range.start;
            range.start = list.items[i].address;
            scope = list.items[i].scope->number;
        }
        copies->items[scope].bytes += range.end - range.start;
    }
}

/* Inlined copies of a function share its name's string, which is often hundreds of bytes long. */
struct hashed_name {
    const char *key;
    uint64_t guid;
};

static uint64_t guid_of_scope(struct table *hashed_names, const struct scope *scope)
{
    struct hashed_name *name = table_insert(hashed_names, (const void *)&scope->name);

    if (!name->guid)
        name->guid = guid_of(text_of(scope->name));
    return name->guid;
}

static void measure_by_lines(struct function *function, struct table *hashed_names,
                             copy_array *copies)
{
    const struct function_source *source = function_source(function);

    if (!source)
        return;
    array_reserve(copies, source->scope_count);
    for (size_t i = 0; i < source->scope_count; i++) {
        const struct scope *scope = &source->scopes[i];
        uint64_t guid = guid_of_scope(hashed_names, scope);

        array_push(copies, (struct copy){guid,
                                         scope->call.scope ? scope->call.scope->number : 0,
                                         {scope->call.offset, scope->call.discriminator},
                                         0});
    }
    struct instruction_list instructions = function_instructions(function);
    for (size_t i = 0; i < instructions.count; i++) {
        const struct scope *scope = source->lines[i].scope;

        copies->items[scope ? scope->number : 0].bytes += instructions.items[i].size;
    }
}

static void add_size(struct code *code, uint64_t key, uint64_t bytes)
{
    struct size *size = table_insert(&code->sizes, &key);

    size->bytes += bytes;
    size->copies++;
}

static void add_sizes(struct code *code, const struct copy *copies, const struct copy *inlinee)
{
    uint64_t key = inlinee->guid, bytes = inlinee->bytes;

    add_size(code, inlinee == copies ? out_of_line(key) : key, bytes);
    for (size_t depth = 0; inlinee != copies && depth < MATCHED_CALLERS; depth++) {
        key = called_from(key, copies[inlinee->caller].guid, inlinee->site);
        add_size(code, key, bytes);
        inlinee = &copies[inlinee->caller];
    }
}

static void add_copies(struct code *code, const struct function *function, const copy_array *copies,
                       const struct keys *keys)
{
    const struct unit *unit = function_unit(function);

    ARRAY_EACH(copy, copies) {
        if (!name_find(keys, copy->guid))
            continue;
        struct home *home = table_insert(&code->homes, &copy->guid);

        if (!home->binary || copy == copies->items)
            *home = (struct home){copy->guid, function->binary, unit};
        table_insert(&code->definitions, &(struct definition){{copy->guid, unit}});
        add_sizes(code, copies->items, copy);
    }
}

/* A clone such as f.isra.0 goes by its stem. */
static bool is_named_in(const struct keys *keys, const char *symbol)
{
    struct text name = canonical_name(symbol), stem = *symbol ? symbol_stem(symbol) : name;

    return name_find(keys, guid_of(name)) ||
           (stem.size < name.size && name_find(keys, guid_of(stem)));
}

bool code_add_binary(struct code *code, struct binary *binary, const struct keys *keys)
{
    struct function_list functions = binary_functions(binary);
    struct table hashed_names = TABLE_OF(struct hashed_name);
    copy_array copies = {0};
    bool found = false;

    for (size_t i = 0; i < functions.count; i++) {
        struct function *function = &functions.items[i];

        if (!is_named_in(keys, function->symbol))
            continue;
        found = true;
        code->shows_lto = code->shows_lto || function_shows_lto(function);
        copies.count = 0;
        if (binary_has_probes(binary))
            measure_by_probes(function, &copies);
        if (!copies.count)
            measure_by_lines(function, &hashed_names, &copies);
        add_copies(code, function, &copies, keys);
    }
    array_deinit(&copies);
    table_deinit(&hashed_names);
    return found;
}

bool code_size(const struct code *code, const struct context *callers, const struct name *function,
               uint64_t *size)
{
    uint64_t key = out_of_line(function->guid);
    const struct size *best = table_find(&code->sizes, &key);

    key = function->guid;
    if (!best)
        best = table_find(&code->sizes, &key);
    for (; callers; callers = callers->parent) {
        key = called_from(key, callers->frame.name->guid, callers->frame.location);
        const struct size *closer = table_find(&code->sizes, &key);

        if (!closer)
            break;
        best = closer;
    }
    if (best)
        *size = (best->bytes + best->copies - 1) / best->copies;
    return best != NULL;
}

enum reach code_reach(const struct code *code, const struct name *caller, const struct name *callee)
{
    const struct home *from = table_find(&code->homes, &caller->guid);
    const struct home *to = table_find(&code->homes, &callee->guid);

    if (!from || !to)
        return REACH_SAME_UNIT;
    if (from->unit && table_find(&code->definitions, &(struct definition){{to->key, from->unit}}))
        return REACH_SAME_UNIT;
    if (from->binary != to->binary)
        return REACH_OTHER_BINARY;
    return from->unit == to->unit ? REACH_SAME_UNIT : REACH_OTHER_UNIT;
}
