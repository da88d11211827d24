#include "filters/symbolize/outline.h"

#include "common/binary/probes.h"
#include "common/binary/source.h"

struct guid {
    uint64_t key;
};

static void note_sampled(struct outlines *outlines, struct function *function)
{
    const struct function_probes *probes = function ? function_probes(function) : NULL;

    if (probes)
        table_insert(&outlines->sampled, &probes->scopes[0].descriptor->guid);
}

void outlines_init(struct outlines *outlines, struct keys *keys, const struct trace *trace,
                   bool with_probes)
{
    *outlines = (struct outlines){.keys = keys,
                                  .with_probes = with_probes,
                                  .table = TABLE_OF(struct outline),
                                  .sampled = TABLE_OF(struct guid)};
    if (!with_probes)
        return;
    ARRAY_EACH(span, &trace->spans)
        note_sampled(outlines, span->function);
    ARRAY_EACH(edge, &trace->edges) {
        note_sampled(outlines, edge->from.function);
        note_sampled(outlines, edge->to);
    }
}

void outlines_deinit(struct outlines *outlines)
{
    table_deinit(&outlines->table);
    table_deinit(&outlines->sampled);
    arena_deinit(&outlines->arena);
}

static struct part *make_parts(struct outlines *outlines, struct outline *outline, size_t count)
{
    outline->part_count = count;
    return outline->parts = arena_alloc(&outlines->arena, count * sizeof *outline->parts);
}

static void outline_source(struct outlines *outlines, struct outline *outline)
{
    const struct function_source *source = function_source(outline->key);

    if (!source || source->lacks_first_lines)
        return;

    struct part *parts = make_parts(outlines, outline, source->scope_count);

    for (size_t i = 0; i < source->scope_count; i++) {
        const struct source_line *call = &source->scopes[i].call;

        parts[i] = (struct part){.name = name_of(outlines->keys, text_of(source->scopes[i].name)),
                                 .caller = call->scope ? &parts[call->scope->number] : NULL,
                                 .site = {call->offset, call->discriminator}};
    }
}

static const struct name *described_name(struct keys *keys,
                                         const struct probe_descriptor *descriptor)
{
    return descriptor->name.size ? name_of(keys, descriptor->name)
                                 : name_of_guid(keys, descriptor->guid);
}

static void outline_probes(struct outlines *outlines, struct outline *outline)
{
    const struct function_probes *probes = function_probes(outline->key);

    if (!probes)
        return;

    struct part *parts = make_parts(outlines, outline, probes->scope_count);

    for (size_t i = 0; i < probes->scope_count; i++) {
        const struct probe_scope *scope = &probes->scopes[i];

        /* Stray probes can add to a function's own profile, but alone would pass for all of it. */
        if (i > 0 && scope->stray_root && !table_find(&outlines->sampled, &scope->stray_root))
            continue;
        parts[i] = (struct part){.name = described_name(outlines->keys, scope->descriptor),
                                 .checksum = scope->descriptor->checksum,
                                 .caller = scope->caller ? &parts[scope->caller->number] : NULL,
                                 .site = {.offset = scope->call_index},
                                 .adrift = i > 0 && !scope->caller};
    }
    for (size_t i = 0; i < probes->probes.count; i++) {
        const struct probe *probe = &probes->probes.items[i];
        struct part *part = &parts[probe->scope->number];

        if (probe->kind == PROBE_BLOCK && (!part->first_block || probe->index < part->first_block))
            part->first_block = probe->index;
    }
}

struct outline *outline_of(struct outlines *outlines, struct function *function)
{
    size_t known = outlines->table.count;
    struct outline *outline = table_insert(&outlines->table, (const void *)&function);

    if (outlines->table.count > known)
        (outlines->with_probes ? outline_probes : outline_source)(outlines, outline);
    return outline;
}

struct site site_of(struct outlines *outlines, struct spot spot)
{
    struct part *parts = spot.function ? outline_of(outlines, spot.function)->parts : NULL;

    if (!parts)
        return (struct site){0};
    if (outlines->with_probes) {
        const struct probe *probe =
            function_call_probe_at(spot.function, spot.instruction->address);

        return probe && parts[probe->scope->number].name
                   ? (struct site){&parts[probe->scope->number], {.offset = probe->index}}
                   : (struct site){0};
    }

    const struct source_line *line = function_line_of(spot.function, spot.instruction);

    return line ? (struct site){&parts[line->scope->number], {line->offset, line->discriminator}}
                : (struct site){0};
}

const struct name *callee_name(struct outlines *outlines, struct function *function)
{
    const struct part *parts = outline_of(outlines, function)->parts;

    if (parts)
        return parts[0].name;
    return outlines->with_probes || function_has_debug_info(function)
               ? name_of(outlines->keys, text_of(function_name(function)))
               : NULL;
}
