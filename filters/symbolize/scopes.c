#include "filters/symbolize/scopes.h"

#include "common/code/source.h"
#include "common/probes/probes.h"

struct sampled_guid {
    uint64_t key;
};

static void note_sampled(struct scope_cache *scope_cache, struct function *function)
{
    const struct function_probes *probes = function ? function_probes(function) : NULL;

    if (probes)
        table_insert(&scope_cache->sampled, &probes->scopes.items[0].descriptor->guid);
}

void scope_cache_init(struct scope_cache *scope_cache, struct keys *keys,
                      const struct resolved_counts *counts, bool with_probes)
{
    *scope_cache = (struct scope_cache){.keys = keys,
                                        .with_probes = with_probes,
                                        .table = TABLE_OF(struct function_scopes),
                                        .sampled = TABLE_OF(struct sampled_guid)};
    if (!with_probes)
        return;
    ARRAY_EACH(range, &counts->ranges)
        note_sampled(scope_cache, range->function);
    ARRAY_EACH(branch, &counts->branches) {
        note_sampled(scope_cache, branch->from.function);
        note_sampled(scope_cache, branch->to);
    }
}

void scope_cache_deinit(struct scope_cache *scope_cache)
{
    table_deinit(&scope_cache->table);
    table_deinit(&scope_cache->sampled);
    arena_deinit(&scope_cache->arena);
}

static const struct name *name_of_scope(struct keys *keys, const struct inline_scope *scope)
{
    return scope->name.size ? name_of(keys, scope->name)
                            : name_of_guid(keys, scope->descriptor->guid);
}

static void find_first_blocks(struct profile_scope *scopes, struct function *function)
{
    ARRAY_EACH(probe, &function_probes(function)->probes) {
        struct profile_scope *scope = &scopes[probe->scope->number];

        if (probe->kind == PROBE_BLOCK &&
            (!scope->first_block || probe->index < scope->first_block))
            scope->first_block = probe->index;
    }
}

static void add_scopes(struct scope_cache *scope_cache, struct function_scopes *entry)
{
    struct inline_tree tree = function_inline_tree(entry->key, scope_cache->with_probes);

    if (!tree.count ||
        (!scope_cache->with_probes && function_source(entry->key)->lacks_first_lines))
        return;
    entry->scope_count = tree.count;
    entry->scopes = arena_alloc(&scope_cache->arena, tree.count * sizeof *entry->scopes);
    ARRAY_EACH(scope, &tree) {
        /* Stray probes can add to a function's own profile, but alone would pass for all of it. */
        if (scope->number && scope->stray_root &&
            !table_find(&scope_cache->sampled, &scope->stray_root))
            continue;
        entry->scopes[scope->number] = (struct profile_scope){
            .name = name_of_scope(scope_cache->keys, scope),
            .checksum = scope->descriptor ? scope->descriptor->checksum : 0,
            .caller = scope->caller ? &entry->scopes[scope->caller->number] : NULL,
            .site = scope->call_site,
            .lost_caller = scope->number && !scope->caller};
    }
    if (scope_cache->with_probes)
        find_first_blocks(entry->scopes, entry->key);
}

struct function_scopes *scopes_of(struct scope_cache *scope_cache, struct function *function)
{
    size_t known = scope_cache->table.count;
    struct function_scopes *entry = table_insert(&scope_cache->table, (const void *)&function);

    if (scope_cache->table.count > known)
        add_scopes(scope_cache, entry);
    return entry;
}

struct scope_location call_site_of(struct scope_cache *scope_cache,
                                   struct resolved_address resolved)
{
    struct profile_scope *scopes =
        resolved.function ? scopes_of(scope_cache, resolved.function)->scopes : NULL;

    if (!scopes)
        return (struct scope_location){0};
    if (scope_cache->with_probes) {
        const struct probe *probe =
            function_call_probe_at(resolved.function, resolved.instruction->address);

        return probe && scopes[probe->scope->number].name
                   ? (struct scope_location){&scopes[probe->scope->number],
                                             {.offset = probe->index}}
                   : (struct scope_location){0};
    }

    const struct source_line *line = function_line_of(resolved.function, resolved.instruction);

    return line ? (struct scope_location){&scopes[line->scope->number],
                                          {line->offset, line->discriminator}}
                : (struct scope_location){0};
}

const struct name *callee_name(struct scope_cache *scope_cache, struct function *function)
{
    const struct profile_scope *scopes = scopes_of(scope_cache, function)->scopes;

    if (scopes)
        return scopes[0].name;
    return scope_cache->with_probes || function_has_debug_info(function)
               ? name_of(scope_cache->keys, text_of(function_name(function)))
               : NULL;
}
