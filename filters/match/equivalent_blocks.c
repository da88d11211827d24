#include "filters/match/equivalent_blocks.h"

static const uint32_t NO_BLOCK = UINT32_MAX;

/* Cases of a jump table, and what a guess leads to, get more than any if could give them. */
static uint32_t *count_predecessors(const struct cfg *cfg)
{
    enum { MANY = 3 };
    uint32_t *counts = xcalloc(cfg->blocks.count, sizeof *counts);
    const uint32_t *last_list = NULL;

    ARRAY_EACH(block, &cfg->blocks) {
        bool wide = block->ending == BLOCK_SWITCHES || block->ending == BLOCK_GUESSES;

        if (block->ending == BLOCK_PADDING || (wide && block->successors == last_list))
            continue;
        for (size_t i = 0; i < block->successor_count; i++)
            counts[block->successors[i]] += wide ? MANY : 1;
        last_list = wide ? block->successors : last_list;
    }
    if (cfg->blocks.count)
        counts[cfg->entry] += MANY;
    return counts;
}

static bool runs_into_one(const struct block *block)
{
    return block->successor_count == 1 && !block->leaves &&
           (block->ending == BLOCK_FALLS || block->ending == BLOCK_JUMPS);
}

/* Where an arm of an if ends, which for an empty one is where it starts. */
static uint32_t past_arm(const struct cfg *cfg, const uint32_t *predecessors, uint32_t arm)
{
    const struct block *block = &cfg->blocks.items[arm];

    return predecessors[arm] == 1 && runs_into_one(block) ? block->successors[0] : arm;
}

static uint32_t join_of(const struct cfg *cfg, const uint32_t *predecessors,
                        const struct block *block)
{
    if (runs_into_one(block))
        return predecessors[block->successors[0]] == 1 ? block->successors[0] : NO_BLOCK;
    if (block->ending != BLOCK_BRANCHES || block->successor_count != 2)
        return NO_BLOCK;

    uint32_t join = past_arm(cfg, predecessors, block->successors[0]);

    return join == past_arm(cfg, predecessors, block->successors[1]) && predecessors[join] == 2
               ? join
               : NO_BLOCK;
}

static uint32_t leader_of(uint32_t *classes, uint32_t block)
{
    while (classes[block] != block) {
        classes[block] = classes[classes[block]];
        block = classes[block];
    }
    return block;
}

uint32_t *find_equivalent_blocks(const struct cfg *cfg)
{
    uint32_t *predecessors = count_predecessors(cfg);
    uint32_t *classes = xcalloc(cfg->blocks.count, sizeof *classes);

    for (uint32_t i = 0; i < cfg->blocks.count; i++)
        classes[i] = i;
    for (uint32_t i = 0; i < cfg->blocks.count; i++) {
        uint32_t join = join_of(cfg, predecessors, &cfg->blocks.items[i]);

        if (join != NO_BLOCK)
            classes[leader_of(classes, join)] = leader_of(classes, i);
    }
    for (uint32_t i = 0; i < cfg->blocks.count; i++)
        classes[i] = leader_of(classes, i);
    free(predecessors);
    return classes;
}
