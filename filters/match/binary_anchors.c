#include "filters/match/binary_anchors.h"

#include "common/base/hash.h"
#include "filters/match/equivalent_blocks.h"

/* How far past a probe its code is taken to reach, at most. */
enum { PROBE_MAX_INSTRUCTIONS = 16 };

struct anchor_finder {
    struct binary_index *index;
    struct function *function;
    struct instruction_list code;
    bool with_flow; /* If not, there are no cfg and regions. */
    struct cfg cfg;
    uint32_t *classes;
    struct block_id base;           /* The function's scopes and blocks are numbered from here. */
    struct anchors **scope_anchors; /* By scope number. */
};

static uint64_t bit_for(uint64_t member)
{
    return (uint64_t)1 << member % 64;
}

static struct block_id block_id_of(const struct anchor_finder *finder, uint32_t scope,
                                   size_t position)
{
    if (!finder->with_flow)
        return (struct block_id){0};
    return (struct block_id){finder->base.instance + scope,
                             finder->base.block + finder->classes[finder->cfg.block_of[position]]};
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

static void add_code(const struct anchor_finder *finder, struct anchor *anchor, size_t position)
{
    const struct instruction *instruction = &finder->code.items[position];

    /* Padding, jumps and the sense of a condition follow the layout rather than the source. */
    if (instruction->kind == INSTRUCTION_PLAIN || instruction_is_call(instruction))
        anchor->opcodes |= bit_for(hash_word(0, instruction->opcode));
    if (finder->with_flow)
        anchor->traits |= flow_traits(&finder->cfg, position);
}

/* Notes the call, or tail call, if the instruction is one. */
static void add_any_call(struct anchor_finder *finder, struct anchors *anchors,
                         struct anchor *anchor, size_t position)
{
    const struct cfg *cfg = &finder->cfg;
    const struct instruction *instruction = &finder->code.items[position];
    struct binary *binary = finder->function->binary;

    if (instruction->kind == INSTRUCTION_INDIRECT_CALL ||
        (instruction->kind == INSTRUCTION_INDIRECT_JUMP && finder->with_flow &&
         cfg->blocks.items[cfg->block_of[position]].ending != BLOCK_SWITCHES))
        anchor->traits |= TRAIT_INDIRECT_CALL;
    if (!instruction->target)
        return;

    struct function *callee = binary_function_at(binary, instruction->target);

    if (!callee) {
        anchor->traits |= TRAIT_EXTERNAL_CALL;
    } else if (callee->entry == instruction->target) {
        const struct name *name =
            binary_index_add(finder->index, text_of(function_name(callee)), callee);

        anchors_add_call(anchors, (struct call_site){anchor->location, name, .called = true});
    }
}

static void start_function(struct anchor_finder *finder, size_t scope_count)
{
    struct binary_index *index = finder->index;
    struct block_id *last = &index->last_id;

    finder->code = function_instructions(finder->function);
    if (finder->with_flow) {
        cfg_build(&finder->cfg, &index->cfg_builder, finder->function);
        finder->classes = find_equivalent_blocks(&finder->cfg);
    }
    finder->scope_anchors = xcalloc(scope_count, sizeof *finder->scope_anchors);
    finder->base = (struct block_id){last->instance + 1, last->block + 1};
    if (finder->with_flow)
        array_push(&index->flow_hosts, (struct flow_host){finder->function, finder->base});
    last->instance += (uint32_t)scope_count;
    last->block += (uint32_t)finder->cfg.blocks.count;
    ARRAY_EACH(instruction, &finder->code)
        index->conditions += instruction->kind == INSTRUCTION_CONDITIONAL;
}

static void start_scope(struct anchor_finder *finder, uint32_t number,
                        struct indexed_function *indexed)
{
    finder->scope_anchors[number] = &indexed->anchors;
    if (!finder->with_flow &&
        (!indexed->lacking_flow.count || array_last(&indexed->lacking_flow) != finder->function))
        array_push(&indexed->lacking_flow, finder->function);
}

static struct anchor anchor_of_line(const struct anchor_finder *finder,
                                    const struct source_line *line)
{
    const struct location_kind *location_kind = &finder->index->location_kind;
    bool plain = !location_kind->has_discriminators && function_source(finder->function)->by_gcc;

    finder->index->has_discriminators |= line->discriminator != 0;
    return (struct anchor){
        .location = {line->offset,
                     plain ? 0 : line->discriminator & location_kind->discriminator_mask},
        .columns = line->column ? bit_for(line->column) : 0,
        .traits = line->line ? 0 : TRAIT_LINE_ZERO,
    };
}

static void add_source_scope(struct anchor_finder *finder, const struct inline_scope *scope)
{
    const struct name *name = name_of(finder->index->keys, scope->name);
    struct indexed_function *indexed = binary_index_function(finder->index, name);

    if (!indexed->source_scope) {
        indexed->source_host = finder->function;
        indexed->source_scope = scope;
        indexed->anchors.first_line = scope->first_line;
    }
    indexed->defined = true;
    indexed->anchors.has_body |= !scope->caller;
    start_scope(finder, scope->number, indexed);
    if (scope->caller) {
        struct anchors *caller = finder->scope_anchors[scope->caller->number];
        struct anchor anchor = anchor_of_line(finder, &scope->call);

        anchors_add(caller, anchor);
        anchors_add_call(caller, (struct call_site){anchor.location, name, .inlined = true});
    }
}

/* An inlined call belongs to the block of its first instruction. */
static void assign_inlined_calls(struct anchor_finder *finder, const struct inline_scope *scope,
                                 size_t position, bool *assigned)
{
    for (; scope->caller && !assigned[scope->number]; scope = scope->caller) {
        uint32_t caller = scope->caller->number;
        struct anchor anchor = anchor_of_line(finder, &scope->call);

        anchor.home = block_id_of(finder, caller, position);
        anchors_add(finder->scope_anchors[caller], anchor);
        assigned[scope->number] = true;
    }
}

static void add_lines(struct anchor_finder *finder, const struct function_source *source)
{
    bool *assigned = xcalloc(source->scopes.count, sizeof *assigned);

    start_function(finder, source->scopes.count);
    for (size_t i = 0; i < source->scopes.count; i++)
        add_source_scope(finder, &source->scopes.items[i]);
    for (size_t i = 0; i < finder->code.count; i++) {
        const struct source_line *line = &source->lines[i];

        if (!line->scope)
            continue;

        struct anchors *anchors = finder->scope_anchors[line->scope->number];
        struct anchor anchor = anchor_of_line(finder, line);

        anchor.home = block_id_of(finder, line->scope->number, i);
        add_code(finder, &anchor, i);
        add_any_call(finder, anchors, &anchor, i);
        anchors_add(anchors, anchor);
        assign_inlined_calls(finder, line->scope, i, assigned);
    }
    free(assigned);
}

static void add_probe_scope(struct anchor_finder *finder, const struct inline_scope *scope)
{
    struct indexed_function *indexed =
        binary_index_add_descriptor(finder->index, scope->descriptor);
    struct anchors *anchors = &indexed->anchors;

    anchors->has_body |= !scope->caller;
    start_scope(finder, scope->number, indexed);
    if (scope->caller)
        anchors_add_call(finder->scope_anchors[scope->caller->number],
                         (struct call_site){scope->call_site, anchors->name, .inlined = true});
}

/* A block probe stands for the instructions after it that are its function's own. */
static void add_probed_code(struct anchor_finder *finder, struct anchor *anchor,
                            const struct probe *probe, size_t position)
{
    const struct cfg *cfg = &finder->cfg;
    const struct block *block = &cfg->blocks.items[cfg->block_of[position]];
    size_t reach = probe->kind == PROBE_BLOCK ? PROBE_MAX_INSTRUCTIONS : 1;

    for (size_t i = position; i < MIN(position + reach, block->first + block->count); i++) {
        const struct source_line *line =
            function_line_of(finder->function, &cfg->instructions.items[i]);

        if (line && !text_equal(probe->scope->name, line->scope->name))
            continue;
        add_code(finder, anchor, i);
        anchor->columns |= line && line->column ? bit_for(line->column) : 0;
    }
}

static void add_probe(struct anchor_finder *finder, const struct probe *probe)
{
    const struct instruction *instruction =
        function_instruction_at(finder->function, probe->address);
    struct anchors *anchors = finder->scope_anchors[probe->scope->number];
    struct anchor anchor = {.location = {probe->index, 0}};

    if (probe->kind == PROBE_INDIRECT_CALL)
        anchor.traits |= TRAIT_INDIRECT_CALL;
    if (instruction) {
        size_t position = (size_t)(instruction - finder->code.items);

        anchor.home = block_id_of(finder, probe->scope->number, position);
        /* A jump with a call's probe is known to be no switch, even without the control flow. */
        if (probe->kind != PROBE_BLOCK && instruction->kind == INSTRUCTION_INDIRECT_JUMP)
            anchor.traits |= TRAIT_INDIRECT_CALL;
        if (probe->kind != PROBE_BLOCK)
            add_any_call(finder, anchors, &anchor, position);
        if (finder->with_flow && finder->index->detailed)
            add_probed_code(finder, &anchor, probe, position);
        /* An inlined call has no probe left, and lies where its callee begins. */
        if (probe->index == 1 && probe->scope->caller && finder->with_flow)
            anchors_add(finder->scope_anchors[probe->scope->caller->number],
                        (struct anchor){
                            .location = probe->scope->call_site,
                            .home = block_id_of(finder, probe->scope->caller->number, position)});
    }
    anchors_add(anchors, anchor);
}

static void add_probes(struct anchor_finder *finder, const struct function_probes *probes)
{
    start_function(finder, probes->scopes.count);
    for (size_t i = 0; i < probes->scopes.count; i++)
        add_probe_scope(finder, &probes->scopes.items[i]);
    for (size_t i = 0; i < probes->probes.count; i++)
        add_probe(finder, &probes->probes.items[i]);
}

static bool has_offsets(struct binary_index *index, struct function *function)
{
    const struct function_source *source = function_source(function);

    index->lacking_first_lines += source && source->lacks_first_lines;
    return source && !source->lacks_first_lines;
}

void find_anchors(struct binary_index *index, struct function *function, bool with_flow)
{
    struct anchor_finder finder = {.index = index, .function = function, .with_flow = with_flow};

    if (index->location_kind.probes && function_probes(function))
        add_probes(&finder, function_probes(function));
    else if (!index->location_kind.probes && has_offsets(index, function))
        add_lines(&finder, function_source(function));
    else
        return;
    free((void *)finder.scope_anchors);
    free(finder.classes);
    cfg_deinit(&finder.cfg);
}
