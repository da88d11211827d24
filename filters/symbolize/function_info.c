#include "filters/symbolize/function_info.h"

#include "common/base/count.h"
#include "common/code/source.h"
#include "common/format/gcc.h"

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

void write_gcc_release(const struct resolved_counts *counts, struct keys *keys,
                       struct writer *writer)
{
    uint64_t weights[GCC_NEWEST_POSSIBLE + 1] = {0};
    unsigned heaviest = 0;

    ARRAY_EACH(range, &counts->ranges) {
        unsigned release = MIN(function_source(range->function)->gcc_release, GCC_NEWEST_POSSIBLE);

        weights[release] = count_add(weights[release], range->count);
    }
    for (unsigned release = 1; release < COUNT_OF(weights); release++)
        heaviest = weights[release] > weights[heaviest] ? release : heaviest;
    if (!heaviest)
        return;

    char *flag = xasprintf(GCC_RELEASE_FLAG "%u", heaviest);

    writer_put(writer, &(struct record){RECORD_FLAG, .label = label_of(keys, text_of(flag))});
    free(flag);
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
