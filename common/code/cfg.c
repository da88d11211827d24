#include "common/code/cfg.h"

#include "common/code/cfg_returns.h"
#include "common/code/cfg_tables.h"

/* What is known of each instruction while the graph is built. */
struct cfg_facts {
    bool *stops;     /* It is a trap, or a call that never returns. */
    bool *continues; /* Control can go on to the next one of the list. */
    bool *targeted;  /* By a branch or a table, or as the entry. */
    struct jump_tables jumps;
};

struct block_list {
    uint32_t *items;
    uint32_t count;
};

static uint32_t position_of(const struct cfg *cfg, uint64_t address)
{
    const struct instruction *found = function_instruction_at(cfg->function, address);

    return found ? (uint32_t)(found - cfg->instructions.items) : NO_TARGET;
}

static void mark_target(struct cfg_facts *facts, uint32_t position)
{
    if (position != NO_TARGET)
        facts->targeted[position] = true;
}

static void survey_init(struct cfg_facts *facts, const struct cfg *cfg, struct cfg_builder *builder)
{
    size_t count = cfg->instructions.count;

    facts->stops = xcalloc(count, sizeof(bool));
    facts->continues = xcalloc(count, sizeof(bool));
    facts->targeted = xcalloc(count, sizeof(bool));
    mark_target(facts, position_of(cfg, cfg->function->entry));
    for (size_t i = 0; i < count; i++) {
        const struct instruction *instruction = &cfg->instructions.items[i];
        bool calls = instruction_is_call(instruction);
        bool followed = instruction_is_followed(cfg->instructions, i);

        facts->stops[i] = instruction->kind == INSTRUCTION_TRAP ||
                          (calls && !(followed && call_may_return(builder, instruction)));
        facts->continues[i] =
            followed && !facts->stops[i] && (calls || !instruction_ends_range(instruction));
        if (instruction_is_direct_jump(instruction))
            mark_target(facts, position_of(cfg, instruction->target));
    }
    jump_tables_find(&facts->jumps, cfg->function, facts->continues);
    TABLE_EACH(struct jump_table, table, &facts->jumps.tables)
        ARRAY_EACH(target, &table->targets)
            mark_target(facts, *target);
}

static void survey_deinit(struct cfg_facts *facts)
{
    free(facts->stops);
    free(facts->continues);
    free(facts->targeted);
    jump_tables_deinit(&facts->jumps);
}

static void cut_into_blocks(struct cfg *cfg, const struct cfg_facts *facts)
{
    const struct instruction *items = cfg->instructions.items;
    bool in_padding = false;

    for (uint32_t i = 0; i < cfg->instructions.count; i++) {
        bool fallen_into = i && facts->continues[i - 1] && !in_padding;
        bool unreached = !fallen_into && !facts->targeted[i];
        bool pads =
            unreached && (items[i].kind == INSTRUCTION_NOP || items[i].kind == INSTRUCTION_TRAP);
        bool joins =
            pads ? in_padding
                 : fallen_into && !facts->targeted[i] && !instruction_is_direct_jump(&items[i - 1]);

        if (!joins)
            array_push(&cfg->blocks, (struct block){.first = i,
                                                    .ending = pads ? BLOCK_PADDING : BLOCK_FALLS,
                                                    .orphan = unreached && !pads});
        array_last(&cfg->blocks).count++;
        cfg->block_of[i] = (uint32_t)cfg->blocks.count - 1;
        in_padding = pads;
    }
}

static struct block_list list_orphans(const struct cfg *cfg, uint32_t *room)
{
    struct block_list list = {room, 0};

    for (uint32_t i = 0; i < cfg->blocks.count; i++)
        if (cfg->blocks.items[i].orphan)
            list.items[list.count++] = i;
    return list;
}

/* One list for each table. The caller frees the array. */
static struct block_list *list_cases(const struct cfg *cfg, const struct table *tables,
                                     uint32_t *room)
{
    struct block_list *lists = xcalloc(tables->count, sizeof *lists), *list = lists;
    struct block_list **listed_in = xcalloc(cfg->blocks.count, sizeof *listed_in);

    TABLE_EACH(struct jump_table, table, tables) {
        list->items = room;
        room += table->targets.count;
        ARRAY_EACH(target, &table->targets) {
            if (*target == NO_TARGET || listed_in[cfg->block_of[*target]] == list)
                continue;
            listed_in[cfg->block_of[*target]] = list;
            list->items[list->count++] = cfg->block_of[*target];
        }
        list++;
    }
    free(listed_in);
    return lists;
}

static void link_directly(struct cfg *cfg, struct block *block, const struct cfg_facts *facts)
{
    const struct instruction *last = block_last(cfg, block);
    uint32_t *successors = &cfg->lists[2 * (block - cfg->blocks.items)];
    uint32_t next = block->first + block->count;

    block->successors = successors;
    if (facts->continues[next - 1])
        successors[block->successor_count++] = cfg->block_of[next];
    else if (last->kind != INSTRUCTION_JUMP)
        block->leaves = true;
    if (!instruction_is_direct_jump(last))
        return;

    uint32_t target = position_of(cfg, last->target);

    block->ending = last->kind == INSTRUCTION_JUMP ? BLOCK_JUMPS : BLOCK_BRANCHES;
    if (target != NO_TARGET)
        successors[block->successor_count++] = cfg->block_of[target];
    else
        block->leaves = true;
}

/* The lists hold two successors for each block, then the orphans, and then the cases. */
static void link_blocks(struct cfg *cfg, const struct cfg_facts *facts)
{
    size_t blocks = cfg->blocks.count, size = 3 * blocks;

    TABLE_EACH(struct jump_table, table, &facts->jumps.tables)
        size += table->targets.count;
    cfg->lists = xcalloc(size, sizeof *cfg->lists);

    struct block_list orphans = list_orphans(cfg, cfg->lists + 2 * blocks);
    struct block_list *cases = list_cases(cfg, &facts->jumps.tables, cfg->lists + 3 * blocks);

    ARRAY_EACH(block, &cfg->blocks) {
        uint32_t last = block->first + block->count - 1, table = facts->jumps.used_by[last];
        enum instruction_kind kind = cfg->instructions.items[last].kind;

        if (block->ending == BLOCK_PADDING)
            continue;
        if (facts->stops[last] || kind == INSTRUCTION_RETURN) {
            block->ending = facts->stops[last] ? BLOCK_STOPS : BLOCK_RETURNS;
            block->leaves = true;
        } else if (kind == INSTRUCTION_INDIRECT_JUMP) {
            struct block_list list = table ? cases[table - 1] : orphans;

            block->ending = table ? BLOCK_SWITCHES : BLOCK_GUESSES;
            block->leaves = !table;
            block->successors = list.items;
            block->successor_count = list.count;
        } else {
            link_directly(cfg, block, facts);
        }
    }
    free(cases);
}

void cfg_build(struct cfg *cfg, struct cfg_builder *builder, struct function *function)
{
    struct cfg_facts facts;

    *cfg = (struct cfg){.function = function, .instructions = function_instructions(function)};
    cfg->block_of = xcalloc(cfg->instructions.count, sizeof *cfg->block_of);
    survey_init(&facts, cfg, builder);
    cut_into_blocks(cfg, &facts);
    link_blocks(cfg, &facts);
    survey_deinit(&facts);

    uint32_t entry = position_of(cfg, function->entry);

    cfg->entry = entry == NO_TARGET ? 0 : cfg->block_of[entry];
}

void cfg_deinit(struct cfg *cfg)
{
    array_deinit(&cfg->blocks);
    free(cfg->block_of);
    free(cfg->lists);
}
