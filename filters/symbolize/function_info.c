#include "filters/symbolize/function_info.h"

#include "common/base/count.h"
#include "common/code/source.h"

enum { NAMES_LISTED = 5 };

void write_sources(const struct scope_cache *scope_cache, struct writer *writer)
{
    if (scope_cache->with_probes)
        return;

    bool *written = xcalloc(scope_cache->keys->names.count + 1, sizeof *written);

    TABLE_EACH(struct function_scopes, entry, &scope_cache->table) {
        for (size_t i = 0; i < entry->scope_count; i++) {
            const struct name *name = entry->scopes[i].name;
            const struct inline_scope *scope = &function_source(entry->key)->scopes.items[i];
            const char *file = written[name->id] ? NULL : scope_file_name(entry->key, scope);

            if (!file)
                continue;
            written[name->id] = true;
            writer_put(writer,
                       &(struct record){RECORD_SOURCE, .function = name, .value = scope->first_line,
                                        .label = label_of(scope_cache->keys, text_of(file))});
        }
    }
    free(written);
}

void list_symbols(struct profile *profile, const struct address_counts *input)
{
    TABLE_EACH(struct binary_counts, recorded, &input->binaries) {
        if (!recorded->mapping.binary)
            continue;

        struct function_list list = binary_functions(recorded->mapping.binary);

        for (struct function *function = list.items; function < list.items + list.count; function++)
            if (function_has_debug_info(function))
                array_push(&profile->symbols,
                           name_of(profile->keys, text_of(function_name(function))));
    }
}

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

static bool are_different_functions(struct function *a, struct function *b)
{
    struct text first = private_suffix(a->symbol), second = private_suffix(b->symbol);

    if (first.size && second.size && !text_equal(first, second))
        return true;
    if (functions_share_unit(a, b))
        return false;
    return !has_one_definition(a->symbol) ||
           (a->binary == b->binary && strcmp(a->symbol, b->symbol) == 0);
}

static bool has_namesake(struct function *function)
{
    for (struct function *other = function_next_namesake(function); other != function;
         other = function_next_namesake(other))
        if (are_different_functions(function, other))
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
                          (use->first && are_different_functions(function, use->first));
            use->first = use->first ? use->first : function;
        }
        use->weight = count_add(use->weight, range->count);
    }
    print_shared(&uses, scope_cache->keys);
    table_deinit(&uses);
}
