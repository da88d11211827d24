/* An interrupt waits for the oldest instruction to finish, so its sample skids to the next one. An
 * instruction therefore costs what the instruction before it does. The costs are rough, as they
 * must hold for any processor; the fit leans on the typical instruction, and hardly depends on
 * them. */
#include "filters/ip2ranges/costs.h"

#include "common/code/instructions.h"

static const double cost_of_work[WORK_COUNT] = {
    [WORK_SIMPLE] = 1,     [WORK_STACK] = 1.25, [WORK_STORE] = 1.25, [WORK_LOAD] = 2.2,
    [WORK_MULTIPLY] = 1.5, [WORK_VECTOR] = 0.8, [WORK_DIVIDE] = 10,  [WORK_SERIAL] = 20,
};

static const double NOP_COST = 0.5, FUSED_COST = 0.7, JUMP_COST = 1, CALL_COST = 2,
                    INDIRECT_JUMP_COST = 3, SYSTEM_CALL_COST = 200;

/* Of any but a plain instruction. */
static double cost_of_kind(const struct instruction *instruction)
{
    switch (instruction->kind) {
    case INSTRUCTION_NOP:
        return NOP_COST;
    case INSTRUCTION_CALL:
    case INSTRUCTION_INDIRECT_CALL:
        return CALL_COST;
    case INSTRUCTION_INDIRECT_JUMP:
        return INDIRECT_JUMP_COST;
    case INSTRUCTION_SYSTEM:
        return SYSTEM_CALL_COST;
    default:
        return JUMP_COST;
    }
}

static void set_cost(struct instruction_samples *landing, const struct binary *binary,
                     const struct instruction *before)
{
    if (before->kind != INSTRUCTION_PLAIN) {
        landing->cost = cost_of_kind(before);
        return;
    }
    enum work work = operation_of(binary, before).work;
    /* Processors join a comparison with its branch, and seldom stop between the two. */
    bool is_fused = work == WORK_SIMPLE && before[1].kind == INSTRUCTION_CONDITIONAL;

    landing->cost = is_fused ? FUSED_COST : cost_of_work[work];
    landing->may_stall = work == WORK_LOAD || work == WORK_DIVIDE || work == WORK_SERIAL;
}

void estimate_costs(struct flow_function *flow_function)
{
    const struct cfg *cfg = &flow_function->cfg;
    struct instruction_samples *by_instruction = flow_function->by_instruction;

    for (size_t i = 1; i < cfg->instructions.count; i++)
        set_cost(&by_instruction[i], cfg->function->binary, &cfg->instructions.items[i - 1]);
    ARRAY_EACH(block, &cfg->blocks)
        by_instruction[block->first].cost = JUMP_COST;
    ARRAY_EACH(arc, &flow_function->network.arcs) {
        if (arc->kind == ARC_FROM_HUB || arc->kind == ARC_ENTRY)
            by_instruction[cfg->blocks.items[block_of_node(arc->to)].first].cost =
                arc->kind == ARC_ENTRY ? CALL_COST : INDIRECT_JUMP_COST;
    }
}
