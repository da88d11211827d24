#include "common/probes/probes.h"

#include "common/base/radix.h"
#include "common/base/range_map.h"
#include "common/base/table.h"
#include "common/probes/probe_reader.h"
#include "common/probes/probe_table.h"

/* The trees of a split function repeat their scopes, so scopes are found by key. */
struct draft_probe_scope {
    struct {
        uint64_t guid, stray_root;
        uint32_t caller_plus_one, call_index;
    } key;
};

struct draft_probe {
    struct probe probe;
    uint32_t scope;
};

struct probe_decoder {
    struct binary *binary;
    struct probe_reader reader;
    struct table scopes;
    ARRAY(uint32_t) path; /* The scope at each depth. */
    ARRAY(struct draft_probe) probes;
};

static uint32_t enter_scope(struct probe_decoder *decoder, const struct probe_node *node,
                            uint64_t stray_root)
{
    decoder->path.count = node->depth;

    /* A call that lost its probe has index 0, where no compiler would look for the inlinee. */
    uint32_t caller_plus_one = node->call_index ? array_last(&decoder->path) + 1 : 0;
    const struct draft_probe_scope *scope = table_insert(
        &decoder->scopes,
        &(struct draft_probe_scope){{node->guid, stray_root, caller_plus_one, node->call_index}});

    array_push(&decoder->path,
               (uint32_t)(scope - (struct draft_probe_scope *)decoder->scopes.entries));
    return array_last(&decoder->path);
}

static void decode_tree(struct probe_decoder *decoder, const struct probe_tree *tree)
{
    uint64_t address = tree->base;

    decoder->reader.cursor.position = tree->position;

    struct probe_node node = probe_reader_root(&decoder->reader);

    do {
        uint32_t scope = enter_scope(decoder, &node, tree->is_stray ? tree->root : 0);

        for (size_t i = 0; i < node.probe_count; i++) {
            struct encoded_probe encoded = probe_reader_probe(&decoder->reader);

            if (encoded.form == PROBE_SENTINEL)
                continue;
            address = encoded.form == PROBE_STEP ? address + encoded.value : encoded.value;

            struct probe probe = {address, NULL, encoded.index, encoded.discriminator,
                                  encoded.kind};

            array_push(&decoder->probes, (struct draft_probe){probe, scope});
        }
    } while (probe_reader_next_node(&decoder->reader, &node));
}

/* The position of the probes' scope for one of DWARF, plus one; or 0 if it can have no probes. */
static uint32_t scope_like(struct probe_decoder *decoder, const struct inline_scope *scope)
{
    struct draft_probe_scope wanted = {{guid_of(scope->name), 0, 0, scope->call.probe}};
    const struct draft_probe_scope *found = NULL;

    if (!scope->caller)
        found = table_find(&decoder->scopes, &wanted);
    else if (scope->call.probe && binary_probe_descriptor(decoder->binary, wanted.key.guid) &&
             (wanted.key.caller_plus_one = scope_like(decoder, scope->caller)))
        found = table_insert(&decoder->scopes, &wanted);
    return found ? (uint32_t)(found - (struct draft_probe_scope *)decoder->scopes.entries) + 1 : 0;
}

/* PROBE_BLOCK for what is neither a call nor, perhaps, a tail call. */
static enum probe_kind call_kind(struct function *function, const struct instruction *instruction)
{
    if (instruction->kind == INSTRUCTION_CALL ||
        (instruction->kind == INSTRUCTION_JUMP &&
         binary_function_at(function->binary, instruction->target) != function))
        return PROBE_DIRECT_CALL;
    return instruction->kind == INSTRUCTION_INDIRECT_CALL ||
                   instruction->kind == INSTRUCTION_INDIRECT_JUMP
               ? PROBE_INDIRECT_CALL
               : PROBE_BLOCK;
}

/* For AArch64, clang leaves the probes of calls out of their section. They are still in the calls'
 * discriminators, from which it makes them for x86-64. */
static void add_call_probes(struct probe_decoder *decoder, struct function *function)
{
    ARRAY_EACH(draft, &decoder->probes)
        if (draft->probe.kind != PROBE_BLOCK)
            return;

    struct instruction_list list = function_instructions(function);

    for (const struct instruction *next = list.items; next < list.items + list.count; next++) {
        enum probe_kind kind = call_kind(function, next);
        const struct source_line *line = kind ? function_line_of(function, next) : NULL;
        uint32_t scope = line && line->scope && line->probe ? scope_like(decoder, line->scope) : 0;

        if (scope)
            array_push(
                &decoder->probes,
                (struct draft_probe){{next->address, NULL, line->probe, 0, kind}, scope - 1});
    }
}

/* A function imported from a module that was not linked in leaves only its GUID. */
static const struct probe_descriptor *descriptor_for(struct binary *binary, uint64_t guid)
{
    const struct probe_descriptor *found = binary_probe_descriptor(binary, guid);
    struct probe_descriptor nameless = {.guid = guid, .name = text_of("")};

    return found ? found : arena_copy(&binary->arena, &nameless, sizeof nameless);
}

static struct inline_scope *finish_scopes(const struct probe_decoder *decoder)
{
    const struct draft_probe_scope *drafts = decoder->scopes.entries;
    struct inline_scope *scopes =
        arena_alloc(&decoder->binary->arena, decoder->scopes.count * sizeof *scopes);

    for (uint32_t i = 0; i < decoder->scopes.count; i++) {
        uint32_t caller_plus_one = drafts[i].key.caller_plus_one;
        const struct probe_descriptor *descriptor =
            descriptor_for(decoder->binary, drafts[i].key.guid);

        scopes[i] = (struct inline_scope){
            .name = descriptor->name,
            .descriptor = descriptor,
            .caller = caller_plus_one ? &scopes[caller_plus_one - 1] : NULL,
            .call_site.offset = drafts[i].key.call_index,
            .number = i,
            .stray_root = drafts[i].key.stray_root,
        };
    }
    return scopes;
}

static struct function_probes *finish(struct probe_decoder *decoder)
{
    struct arena *arena = &decoder->binary->arena;
    struct function_probes *result = arena_alloc(arena, sizeof *result);
    struct probe *probes = arena_alloc(arena, decoder->probes.count * sizeof *probes);

    result->scopes = (struct inline_tree){finish_scopes(decoder), decoder->scopes.count};
    result->probes.items = probes;
    radix_sort(decoder->probes.items, decoder->probes.count, sizeof(struct draft_probe), NULL);
    ARRAY_EACH(draft, &decoder->probes) {
        draft->probe.scope = &result->scopes.items[draft->scope];
        probes[result->probes.count++] = draft->probe;
    }
    return result;
}

static struct function_probes *decode_function(struct function *function)
{
    const struct probe_table *table = binary_probe_table(function->binary);
    struct probe_decoder decoder = {.binary = function->binary,
                                    .reader.cursor = table->section,
                                    .scopes = TABLE_OF(struct draft_probe_scope)};

    for (size_t i = COUNT_BELOW(function->number, table->trees);
         i < table->trees.count && table->trees.items[i].function == function->number; i++)
        decode_tree(&decoder, &table->trees.items[i]);
    if (decoder.probes.count && function->binary->processor == &processor_aarch64)
        add_call_probes(&decoder, function);

    struct function_probes *result = decoder.probes.count ? finish(&decoder) : NULL;

    table_deinit(&decoder.scopes);
    array_deinit(&decoder.path);
    array_deinit(&decoder.probes);
    array_deinit(&decoder.reader.children_left);
    return result;
}

const struct function_probes *function_probes(struct function *function)
{
    if (!function->probes_sought)
        function->probes = decode_function(function);
    function->probes_sought = true;
    return function->probes;
}

struct probe_list function_probes_between(struct function *function, uint64_t first, uint64_t last)
{
    static const struct probe none;
    const struct function_probes *all = function_probes(function);

    if (!all || first > last)
        return (struct probe_list){&none, 0};

    size_t start = COUNT_BELOW(first, all->probes);
    size_t end = last == UINT64_MAX ? all->probes.count : COUNT_BELOW(last + 1, all->probes);

    return (struct probe_list){all->probes.items + start, end - start};
}

const struct probe *function_call_probe_at(struct function *function, uint64_t address)
{
    struct probe_list list = function_probes_between(function, address, address);

    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].kind != PROBE_BLOCK)
            return &list.items[i];
    return NULL;
}

struct inline_tree function_inline_tree(struct function *function, bool from_probes)
{
    const struct function_probes *probes = from_probes ? function_probes(function) : NULL;
    const struct function_source *source = from_probes ? NULL : function_source(function);

    return probes ? probes->scopes : source ? source->scopes : (struct inline_tree){0};
}
