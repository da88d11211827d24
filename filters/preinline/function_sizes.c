#include "filters/preinline/function_sizes.h"

#include "common/base/hash.h"
#include "common/code/source.h"
#include "common/probes/probes.h"

/* Callers further out than this seldom change an inlinee's size. */
enum { MATCHED_CALLERS = 3 };

struct average_size {
    uint64_t key; /* A hash of the function and some of its callers. */
    uint64_t bytes, copies;
};

struct defining_unit {
    uint64_t key;              /* A function's GUID. */
    const void *binary, *unit; /* Only ever compared. */
};

struct visible_definition {
    struct {
        uint64_t guid;
        const void *unit;
    } key;
};

/* A function itself or an inlinee in it, from probes or from DWARF. */
struct inline_copy {
    uint64_t guid;
    uint32_t caller; /* A position in the list, whose first item is the function. */
    struct location site;
    uint64_t bytes;
};

typedef ARRAY(struct inline_copy) copy_array;

void function_sizes_init(struct function_sizes *code)
{
    *code = (struct function_sizes){TABLE_OF(struct average_size), TABLE_OF(struct defining_unit),
                                    TABLE_OF(struct visible_definition), false};
}

void function_sizes_deinit(struct function_sizes *code)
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

static uint64_t guid_of_scope(struct table *hashed_names, const struct inline_scope *scope)
{
    if (scope->descriptor)
        return scope->descriptor->guid;

    struct hashed_name *name = table_insert(hashed_names, (const void *)&scope->name.data);

    if (!name->guid)
        name->guid = guid_of(scope->name);
    return name->guid;
}

static void measure_by_lines(struct function *function, copy_array *copies)
{
    const struct function_source *source = function_source(function);
    struct instruction_list instructions = function_instructions(function);

    for (size_t i = 0; i < instructions.count; i++) {
        const struct inline_scope *scope = source->lines[i].scope;

        copies->items[scope ? scope->number : 0].bytes += instructions.items[i].size;
    }
}

static void measure(struct function *function, bool by_probes, struct table *hashed_names,
                    copy_array *copies)
{
    struct inline_tree tree = function_inline_tree(function, by_probes);

    ARRAY_EACH(scope, &tree)
        array_push(copies, (struct inline_copy){guid_of_scope(hashed_names, scope),
                                                scope->caller ? scope->caller->number : 0,
                                                scope->call_site, 0});
    if (copies->items && tree.count)
        (by_probes ? measure_by_probes : measure_by_lines)(function, copies);
}

static void add_size(struct function_sizes *code, uint64_t key, uint64_t bytes)
{
    struct average_size *size = table_insert(&code->sizes, &key);

    size->bytes += bytes;
    size->copies++;
}

static void add_sizes(struct function_sizes *code, const struct inline_copy *copies,
                      const struct inline_copy *inlinee)
{
    uint64_t key = inlinee->guid, bytes = inlinee->bytes;

    add_size(code, inlinee == copies ? out_of_line(key) : key, bytes);
    for (size_t depth = 0; inlinee != copies && depth < MATCHED_CALLERS; depth++) {
        key = called_from(key, copies[inlinee->caller].guid, inlinee->site);
        add_size(code, key, bytes);
        inlinee = &copies[inlinee->caller];
    }
}

static void add_copies(struct function_sizes *code, const struct function *function,
                       const copy_array *copies, const struct keys *keys)
{
    const struct unit *unit = function_unit(function);

    ARRAY_EACH(copy, copies) {
        if (!name_find(keys, copy->guid))
            continue;
        struct defining_unit *home = table_insert(&code->homes, &copy->guid);

        if (!home->binary || copy == copies->items)
            *home = (struct defining_unit){copy->guid, function->binary, unit};
        table_insert(&code->definitions, &(struct visible_definition){{copy->guid, unit}});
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

bool function_sizes_add_binary(struct function_sizes *code, struct binary *binary,
                               const struct keys *keys)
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
            measure(function, true, &hashed_names, &copies);
        if (!copies.count)
            measure(function, false, &hashed_names, &copies);
        add_copies(code, function, &copies, keys);
    }
    array_deinit(&copies);
    table_deinit(&hashed_names);
    return found;
}

bool function_size(const struct function_sizes *code, const struct context *callers,
                   const struct name *function, uint64_t *size)
{
    uint64_t key = out_of_line(function->guid);
    const struct average_size *best = table_find(&code->sizes, &key);

    key = function->guid;
    if (!best)
        best = table_find(&code->sizes, &key);
    for (; callers; callers = callers->parent) {
        key = called_from(key, callers->frame.name->guid, callers->frame.location);
        const struct average_size *closer = table_find(&code->sizes, &key);

        if (!closer)
            break;
        best = closer;
    }
    if (best)
        *size = (best->bytes + best->copies - 1) / best->copies;
    return best != NULL;
}

enum reach callee_reach(const struct function_sizes *code, const struct name *caller,
                        const struct name *callee)
{
    const struct defining_unit *from = table_find(&code->homes, &caller->guid);
    const struct defining_unit *to = table_find(&code->homes, &callee->guid);

    if (!from || !to)
        return REACH_SAME_UNIT;
    if (from->unit &&
        table_find(&code->definitions, &(struct visible_definition){{to->key, from->unit}}))
        return REACH_SAME_UNIT;
    if (from->binary != to->binary)
        return REACH_OTHER_BINARY;
    return from->unit == to->unit ? REACH_SAME_UNIT : REACH_OTHER_UNIT;
}
