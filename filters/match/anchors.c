#include "filters/match/anchors.h"

#include "common/base/hash.h"
#include "filters/match/regions.h"

/* How far past a probe its code is taken to reach, at most. */
enum { PROBE_MAX_INSTRUCTIONS = 16 };

struct finder {
    struct catalogue *catalogue;
    struct function *function;
    struct instruction_list code;
    bool with_flow; /* If not, there are no cfg and regions. */
    struct cfg cfg;
    uint32_t *regions;
    struct block_id base;      /* The function's scopes and blocks are numbered from here. */
    struct outline **outlines; /* By scope number. */
};

static uint64_t bit_for(uint64_t member)
{
    return (uint64_t)1 << member % 64;
}

static struct block_id block_id_of(const struct finder *finder, uint32_t scope, size_t position)
{
    if (!finder->with_flow)
        return (struct block_id){0};
    return (struct block_id){finder->base.instance + scope,
                             finder->base.block + finder->regions[finder->cfg.block_of[position]]};
}

static unsigned flow_traits(const struct cfg *cfg, size_t position)
{
    const struct block *block = &cfg->blocks.items[cfg->block_of[position]];
    const struct instruction *last = block_last(cfg, block);

    if (last != &cfg->instructions.items[position])
        return 0;
    switch (block->ending) {
    case BLOCK_BRANCHES:
        return TRAIT_BRANCHES | (last->target <= last->address ? TRAIT_LOOPS_BACK : 0);
    case BLOCK_SWITCHES:
        return TRAIT_SWITCHES;
    case BLOCK_RETURNS:
        return TRAIT_RETURNS;
    case BLOCK_STOPS:
        return TRAIT_STOPS;
    default:
        return 0;
    }
}

static void add_code(const struct finder *finder, struct site *site, size_t position)
{
    const struct instruction *instruction = &finder->code.items[position];

    /* Padding, jumps and the sense of a condition follow the layout rather than the source. */
    if (instruction->kind == INSTRUCTION_PLAIN || instruction_is_call(instruction))
        site->opcodes |= bit_for(hash_word(0, instruction->opcode));
    if (finder->with_flow)
        site->traits |= flow_traits(&finder->cfg, position);
}

/* Notes the call, or tail call, if the instruction is one. */
static void add_any_call(struct finder *finder, struct outline *outline, struct site *site,
                         size_t position)
{
    const struct cfg *cfg = &finder->cfg;
    const struct instruction *instruction = &finder->code.items[position];
    struct binary *binary = finder->function->binary;

    if (instruction->kind == INSTRUCTION_INDIRECT_CALL ||
        (instruction->kind == INSTRUCTION_INDIRECT_JUMP && finder->with_flow &&
         cfg->blocks.items[cfg->block_of[position]].ending != BLOCK_SWITCHES))
        site->traits |= TRAIT_INDIRECT_CALL;
    if (!instruction->target)
        return;

    struct function *callee = binary_function_at(binary, instruction->target);

    if (!callee) {
        site->traits |= TRAIT_EXTERNAL_CALL;
    } else if (callee->entry == instruction->target) {
        const struct name *name =
            catalogue_list(finder->catalogue, text_of(function_name(callee)), callee);

        outline_add_call(outline, (struct call){site->location, name, .called = true});
    }
}

static void start_function(struct finder *finder, size_t scope_count)
{
    struct catalogue *catalogue = finder->catalogue;
    struct block_id *last = &catalogue->last_id;

    finder->code = function_instructions(finder->function);
    if (finder->with_flow) {
        cfg_build(&finder->cfg, &catalogue->cfg_builder, finder->function);
        finder->regions = find_regions(&finder->cfg);
    }
    finder->outlines = xcalloc(scope_count, sizeof *finder->outlines);
    finder->base = (struct block_id){last->instance + 1, last->block + 1};
    last->instance += (uint32_t)scope_count;
    last->block += (uint32_t)finder->cfg.blocks.count;
    ARRAY_EACH(instruction, &finder->code)
        catalogue->conditions += instruction->kind == INSTRUCTION_CONDITIONAL;
}

static void start_scope(struct finder *finder, uint32_t number, struct listing *listing)
{
    finder->outlines[number] = &listing->outline;
    if (!finder->with_flow &&
        (!listing->lacking_flow.count || array_last(&listing->lacking_flow) != finder->function))
        array_push(&listing->lacking_flow, finder->function);
}

static struct site site_of_line(const struct finder *finder, const struct source_line *line)
{
    const struct notation *notation = &finder->catalogue->notation;
    bool plain = !notation->has_discriminators && function_source(finder->function)->by_gcc;

    finder->catalogue->has_discriminators |= line->discriminator != 0;
    return (struct site){
        .location = {line->offset, plain ? 0 : line->discriminator & notation->discriminator_mask},
        .columns = line->column ? bit_for(line->column) : 0,
        .traits = line->line ? 0 : TRAIT_LINE_ZERO,
    };
}

static void add_source_scope(struct finder *finder, const struct inline_scope *scope)
{
    const struct name *name = name_of(finder->catalogue->keys, scope->name);
    struct listing *listing = catalogue_listing(finder->catalogue, name);

    if (!listing->source_scope) {
        listing->source_host = finder->function;
        listing->source_scope = scope;
        listing->outline.first_line = scope->first_line;
    }
    listing->defined = true;
    listing->outline.has_body |= !scope->caller;
    start_scope(finder, scope->number, listing);
    if (scope->caller) {
        struct outline *caller = finder->outlines[scope->caller->number];
        struct site site = site_of_line(finder, &scope->call);

        outline_add_site(caller, site);
        outline_add_call(caller, (struct call){site.location, name, .inlined = true});
    }
}

/* An inlined call belongs to the block of its first instruction. */
static void house_inlined_calls(struct finder *finder, const struct inline_scope *scope,
                                size_t position, bool *housed)
{
    for (; scope->caller && !housed[scope->number]; scope = scope->caller) {
        uint32_t caller = scope->caller->number;
        struct site site = site_of_line(finder, &scope->call);

        site.home = block_id_of(finder, caller, position);
        outline_add_site(finder->outlines[caller], site);
        housed[scope->number] = true;
    }
}

static void add_lines(struct finder *finder, const struct function_source *source)
{
    bool *housed = xcalloc(source->scopes.count, sizeof *housed);

    start_function(finder, source->scopes.count);
    for (size_t i = 0; i < source->scopes.count; i++)
        add_source_scope(finder, &source->scopes.items[i]);
    for (size_t i = 0; i < finder->code.count; i++) {
        const struct source_line *line = &source->lines[i];

        if (!line->scope)
            continue;

        struct outline *outline = finder->outlines[line->scope->number];
        struct site site = site_of_line(finder, line);

        site.home = block_id_of(finder, line->scope->number, i);
        add_code(finder, &site, i);
        add_any_call(finder, outline, &site, i);
        outline_add_site(outline, site);
        house_inlined_calls(finder, line->scope, i, housed);
    }
    free(housed);
}

static void add_probe_scope(struct finder *finder, const struct inline_scope *scope)
{
    struct listing *listing = catalogue_listing_of_descriptor(finder->catalogue, scope->descriptor);
    struct outline *outline = &listing->outline;

    outline->has_body |= !scope->caller;
    start_scope(finder, scope->number, listing);
    if (scope->caller)
        outline_add_call(finder->outlines[scope->caller->number],
                         (struct call){scope->call_site, outline->name, .inlined = true});
}

/* A block probe stands for the instructions after it that are its function's own. */
static void add_probed_code(struct finder *finder, struct site *site, const struct probe *probe,
                            size_t position)
{
    const struct cfg *cfg = &finder->cfg;
    const struct block *block = &cfg->blocks.items[cfg->block_of[position]];
    size_t reach = probe->kind == PROBE_BLOCK ? PROBE_MAX_INSTRUCTIONS : 1;

    for (size_t i = position; i < MIN(position + reach, block->first + block->count); i++) {
        const struct source_line *line =
            function_line_of(finder->function, &cfg->instructions.items[i]);

        if (line && !text_equal(probe->scope->name, line->scope->name))
            continue;
        add_code(finder, site, i);
        site->columns |= line && line->column ? bit_for(line->column) : 0;
    }
}

static void add_probe(struct finder *finder, const struct probe *probe)
{
    const struct instruction *instruction =
        function_instruction_at(finder->function, probe->address);
    struct outline *outline = finder->outlines[probe->scope->number];
    struct site site = {.location = {probe->index, 0}};

    if (probe->kind == PROBE_INDIRECT_CALL)
        site.traits |= TRAIT_INDIRECT_CALL;
    if (instruction) {
        size_t position = (size_t)(instruction - finder->code.items);

        site.home = block_id_of(finder, probe->scope->number, position);
        /* A jump with a call's probe is known to be no switch, even without the control flow. */
        if (probe->kind != PROBE_BLOCK && instruction->kind == INSTRUCTION_INDIRECT_JUMP)
            site.traits |= TRAIT_INDIRECT_CALL;
        if (probe->kind != PROBE_BLOCK)
            add_any_call(finder, outline, &site, position);
        if (finder->with_flow && finder->catalogue->detailed)
            add_probed_code(finder, &site, probe, position);
    }
    outline_add_site(outline, site);
}

static void add_probes(struct finder *finder, const struct function_probes *probes)
{
    start_function(finder, probes->scopes.count);
    for (size_t i = 0; i < probes->scopes.count; i++)
        add_probe_scope(finder, &probes->scopes.items[i]);
    for (size_t i = 0; i < probes->probes.count; i++)
        add_probe(finder, &probes->probes.items[i]);
}

static bool has_offsets(struct catalogue *catalogue, struct function *function)
{
    const struct function_source *source = function_source(function);

    catalogue->lacking_first_lines += source && source->lacks_first_lines;
    return source && !source->lacks_first_lines;
}

void find_anchors(struct catalogue *catalogue, struct function *function, bool with_flow)
{
    struct finder finder = {.catalogue = catalogue, .function = function, .with_flow = with_flow};

    if (catalogue->notation.probes && function_probes(function))
        add_probes(&finder, function_probes(function));
    else if (!catalogue->notation.probes && has_offsets(catalogue, function))
        add_lines(&finder, function_source(function));
    else
        return;
    free((void *)finder.outlines);
    free(finder.regions);
    cfg_deinit(&finder.cfg);
}
