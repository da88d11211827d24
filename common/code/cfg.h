/* A function's control-flow graph, for x86-64 and AArch64.
 *
 *     struct cfg_builder builder = {.binary = binary};
 *     struct cfg cfg;
 *
 *     cfg_build(&cfg, &builder, function);
 *     ARRAY_EACH (block, &cfg.blocks)
 *         for (size_t i = 0; i < block->successor_count; i++)
 *             use(block, &cfg.blocks.items[block->successors[i]]);
 *     cfg_deinit(&cfg);
 *     cfg_builder_deinit(&builder);
 *
 * A call ends its block only if it never returns. No edge leads to a landing pad, except guesses.
 */
#ifndef COMMON_CODE_CFG_H
#define COMMON_CODE_CFG_H

#include "common/base/table.h"
#include "common/code/instructions.h"

enum block_ending {
    BLOCK_FALLS,    /* Into its one successor. */
    BLOCK_BRANCHES, /* The first successor is the next block, and the second the target. */
    BLOCK_JUMPS,
    BLOCK_SWITCHES, /* Through a jump table. Each successor is listed once. */
    BLOCK_GUESSES,  /* A tail call, or a jump through a table that was not found. Its successors
                     * are the blocks that nothing else leads to. */
    BLOCK_RETURNS,
    BLOCK_STOPS,   /* At a trap, or a call that never returns. */
    BLOCK_PADDING, /* No-ops that nothing leads to. */
};

struct block {
    uint32_t first, count; /* Its items in the graph's instructions; at least one. */
    /* Positions in the graph's blocks. Jumps through one table share one list. */
    const uint32_t *successors;
    uint32_t successor_count;
    enum block_ending ending;
    /* Control may leave the function here. A successor that lies outside it is not listed. */
    bool leaves;
    bool orphan; /* It is not the entry, and only guesses lead to it. */
};

struct cfg {
    struct function *function;
    struct instruction_list instructions; /* The function's own. */
    ARRAY(struct block) blocks;           /* By address. Empty if there are no instructions. */
    uint32_t entry;                       /* A position in blocks. */
    uint32_t *block_of;                   /* For each instruction, its block's position. */
    uint32_t *lists;                      /* Private: holds the successors. */
};

/* Remembers which callees return. Set `binary` and zero the rest. */
struct cfg_builder {
    struct binary *binary;
    uint8_t *returns;         /* By function number. */
    struct table fatal_slots; /* Offset table slots of imports such as abort. */
};

void cfg_builder_deinit(struct cfg_builder *builder);

/* The graph owns its blocks and lists, and does not need the builder afterwards. */
void cfg_build(struct cfg *cfg, struct cfg_builder *builder, struct function *function);
void cfg_deinit(struct cfg *cfg);

static inline const struct instruction *block_first(const struct cfg *cfg,
                                                    const struct block *block)
{
    return &cfg->instructions.items[block->first];
}

static inline const struct instruction *block_last(const struct cfg *cfg, const struct block *block)
{
    return &cfg->instructions.items[block->first + block->count - 1];
}

#endif
