#include "filters/symbolize/shared_names.h"

#include "common/base/count.h"
#include "common/code/source.h"
#include "common/format/gcc.h"

enum { NAMES_LISTED = 5 };

/* Whether C++ promises that every function of this name is the same one. */
static bool has_one_definition(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 && strncmp(symbol, "_ZL", 3) != 0 &&
           !strstr(symbol, "_GLOBAL__N_");
}

/* GCC's LTO renames the symbols of static functions, but not their debug entries. */
static struct text private_suffix(const char *symbol)
{
    const char *suffix = strstr(symbol, ".lto_priv.");

    if (!suffix)
        return text_of("");

    const char *number = strchr(suffix + 1, '.') + 1;

    return (struct text){number, strcspn(number, ".")};
}

/* Builds lie in different directories, so only the base name counts. */
static bool are_from_one_file(struct function *a, struct function *b)
{
    const struct function_source *first = function_source(a), *second = function_source(b);
    const char *first_file = first ? scope_file_name(a, first->scopes.items) : NULL;
    const char *second_file = second ? scope_file_name(b, second->scopes.items) : NULL;

    return first_file && second_file && strcmp(basename(first_file), basename(second_file)) == 0;
}

static bool are_different_functions(struct function *a, struct function *b, bool with_probes)
{
    struct text first = private_suffix(a->symbol), second = private_suffix(b->symbol);

    if (first.size && second.size && !text_equal(first, second))
        return true;
    if (functions_share_unit(a, b))
        return false;
    /* A library that is linked into several programs. */
    if (a->binary != b->binary && !with_probes && are_from_one_file(a, b))
        return false;
    return !has_one_definition(a->symbol) ||
           (a->binary == b->binary && strcmp(a->symbol, b->symbol) == 0);
}

/* Jump tables of CFI and resolvers of target_clones have no unit, and such clones have names of
 * their own. */
static bool has_namesake(struct function *function)
{
    for (struct function *other = function_next_namesake(function); other != function;
         other = function_next_namesake(other))
        if (function_unit(other) &&
            text_equal(gcc_original_name(canonical_name(function->symbol)),
                       gcc_original_name(canonical_name(other->symbol))) &&
            are_different_functions(function, other, false))
            return true;
    return false;
}

struct name_use {
    const struct name *key;
    struct function *first;
    uint64_t weight;
    bool shared;
};

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct name_use *a = left, *b = right;

    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : name_compare(a->key, b->key);
}

static void print_shared(struct table *uses, struct keys *keys)
{
    struct buffer names = {0};
    size_t count = 0;

    table_sort(uses, compare_heaviest_first);
    TABLE_EACH(struct name_use, use, uses)
        if (use->shared && count++ < NAMES_LISTED)
            buffer_printf(&names, "%s%s", count > 1 ? ", " : "", name_shown(keys, use->key));
    if (count > NAMES_LISTED)
        buffer_printf(&names, " and %zu more", count - NAMES_LISTED);
    if (count)
        remark("different functions share one name, and so one profile: %.*s; build with "
               "-funique-internal-linkage-names (clang), or rename them",
               (int)names.size, names.data);
    buffer_deinit(&names);
}

void report_shared_names(const struct resolved_counts *counts, struct scope_cache *scope_cache)
{
    struct table uses = TABLE_OF(struct name_use);
    struct function *function = NULL;
    struct name_use *use = NULL;

    ARRAY_EACH(range, &counts->ranges) {
        if (!use || range->function != function) {
            const struct name *name = callee_name(scope_cache, range->function);

            function = range->function;
            use = table_insert(&uses, (const void *)&name);
            use->shared = use->shared || has_namesake(function) ||
                          (use->first &&
                           are_different_functions(function, use->first, scope_cache->with_probes));
            use->first = use->first ? use->first : function;
        }
        use->weight = count_add(use->weight, range->count);
    }
    print_shared(&uses, scope_cache->keys);
    table_deinit(&uses);
}

/* A sampled function of one binary, by the name that it has in any. */
struct sampled_definition {
    struct {
        uint64_t guid;
        const struct binary *binary;
    } key;
    struct function *function;
    uint64_t weight;
};

/* What two binaries have in common. */
struct binary_pair {
    struct {
        const struct binary *first, *second;
    } key;
    uint64_t shared_weights[2];
    struct function *changed; /* In the first. */
};

struct binary_weight {
    const struct binary *key;
    uint64_t weight;
};

/* Of the last line that has code, or that calls an inlinee. */
static uint32_t last_offset(const struct function_source *source, size_t instructions)
{
    uint32_t last = 0;

    for (size_t i = 0; i < instructions; i++) {
        const struct source_line *line = &source->lines[i];

        while (line->scope && line->scope->caller)
            line = &line->scope->call;
        if (line->scope && line->offset < OFFSET_RANGE / 2)
            last = MAX(last, line->offset);
    }
    return last;
}

static bool has_changed(struct function *a, struct function *b)
{
    const struct function_source *first = function_source(a), *second = function_source(b);

    return first->scopes.items->first_line != second->scopes.items->first_line ||
           (last_offset(first, function_instructions(a).count) !=
            last_offset(second, function_instructions(b).count));
}

static int by_name_and_binary(const void *left, const void *right)
{
    const struct sampled_definition *a = left, *b = right;

    return COMPARE(a->key.guid, b->key.guid) ?: strcmp(a->key.binary->path, b->key.binary->path);
}

static void compare_definitions(struct table *pairs, const struct sampled_definition *a,
                                const struct sampled_definition *b)
{
    if (!are_from_one_file(a->function, b->function))
        return;

    struct binary_pair *pair =
        table_insert(pairs, &(struct binary_pair){.key = {a->key.binary, b->key.binary}});

    pair->shared_weights[0] = count_add(pair->shared_weights[0], a->weight);
    pair->shared_weights[1] = count_add(pair->shared_weights[1], b->weight);
    if (!pair->changed && has_changed(a->function, b->function))
        pair->changed = a->function;
}

static bool is_most_of(const struct table *weights, const struct binary *binary, uint64_t weight)
{
    return weight >
           ((const struct binary_weight *)table_find(weights, (const void *)&binary))->weight / 2;
}

static void gather_definitions(const struct resolved_counts *counts, struct table *definitions,
                               struct table *weights)
{
    struct sampled_definition *definition = NULL;

    ARRAY_EACH(range, &counts->ranges) {
        struct function *function = range->function;
        struct binary_weight *total = table_insert(weights, (const void *)&function->binary);

        if (!definition || definition->function != function)
            definition = table_insert(
                definitions,
                &(struct sampled_definition){
                    .key = {guid_of(gcc_original_name(text_of(function_name(function)))),
                            function->binary}});
        definition->function = function;
        definition->weight = count_add(definition->weight, range->count);
        total->weight = count_add(total->weight, range->count);
    }
}

static bool spans_binaries(const struct resolved_counts *counts)
{
    ARRAY_EACH(range, &counts->ranges)
        if (range->function->binary != counts->ranges.items->function->binary)
            return true;
    return false;
}

void refuse_mixed_builds(const struct resolved_counts *counts, bool with_probes)
{
    struct table definitions = TABLE_OF(struct sampled_definition),
                 weights = TABLE_OF(struct binary_weight), pairs = TABLE_OF(struct binary_pair);

    if (with_probes || !spans_binaries(counts))
        return;
    gather_definitions(counts, &definitions, &weights);
    table_sort(&definitions, by_name_and_binary);

    const struct sampled_definition *all = definitions.entries;

    for (size_t i = 1; i < definitions.count; i++)
        if (all[i].key.guid == all[i - 1].key.guid)
            compare_definitions(&pairs, &all[i - 1], &all[i]);
    TABLE_EACH(struct binary_pair, pair, &pairs)
        if (pair->changed && is_most_of(&weights, pair->key.first, pair->shared_weights[0]) &&
            is_most_of(&weights, pair->key.second, pair->shared_weights[1]))
            fail("%s and %s are different releases of one program, in which %s has other lines, so "
                 "their counts cannot be added up; run profpipe --for NEW_BINARY, or symbolize "
                 "each alone and pass the older profile through match",
                 pair->key.first->path, pair->key.second->path, function_name(pair->changed));
    table_deinit(&definitions);
    table_deinit(&weights);
    table_deinit(&pairs);
}
