#include "filters/ip2ranges/indirect_calls.h"

struct observed_call {
    struct {
        const struct instruction *instruction;
        struct flow_function *callee; /* NULL stands for any. */
    } key;
    struct flow_function *caller;
    double samples;
};

static void add_sighting(struct table *observed_calls, const struct stack_frame *call,
                         struct flow_function *callee, double samples)
{
    struct observed_call *observed = table_insert(
        observed_calls, &(struct observed_call){.key = {frame_instruction(call), callee}});

    observed->caller = call->flow_function;
    observed->samples += samples;
}

static bool calls_indirectly(const struct stack_frame *frame)
{
    return !frame->is_leaf && frame_instruction(frame)->kind == INSTRUCTION_INDIRECT_CALL;
}

/* A sample that lost its caller says nothing about the call before that. */
static void sight_calls(const struct sampled_binary *sampled, struct table *observed_calls)
{
    ARRAY_EACH(frame, &sampled->frames) {
        const struct stack_frame *call =
            frame->caller ? &sampled->frames.items[frame->caller - 1] : NULL;

        if (!frame->lost_caller)
            frame->flow_function->seen += frame->samples;
        if (calls_indirectly(frame))
            add_sighting(observed_calls, frame, NULL, frame->samples);
        if (!call || !calls_indirectly(call))
            continue;
        if (frame->lost_caller)
            add_sighting(observed_calls, call, NULL, -frame->samples);
        else
            add_sighting(observed_calls, call, frame->flow_function, frame->samples);
    }
}

/* A tail call leaves no frame, so its callee seems to be called from the instruction itself. Those
 * samples belong to the target that made the tail call. */
static void undo_tail_calls(const struct call_graph *graph, struct table *observed_calls)
{
    TABLE_EACH(struct observed_call, observed, observed_calls) {
        struct call_edge_list calls = {0};

        if (observed->key.callee && observed->samples > 0)
            calls = calls_from(graph, observed->key.callee);
        ARRAY_EACH(call, &calls) {
            struct observed_call wanted = {.key = {observed->key.instruction, call->callee}};
            struct observed_call *seeming = instruction_is_call(call_instruction(call))
                                                ? NULL
                                                : table_find(observed_calls, &wanted);

            if (seeming) {
                observed->samples += seeming->samples;
                observed->key.callee->seen += seeming->samples;
                seeming->samples = 0;
            }
        }
    }
}

static int by_address(const void *left, const void *right)
{
    const struct observed_call *a = left, *b = right;

    if (a->key.instruction != b->key.instruction)
        return COMPARE(a->key.instruction->address, b->key.instruction->address);
    return COMPARE(a->key.callee ? a->key.callee->cfg.function->entry : 0,
                   b->key.callee ? b->key.callee->cfg.function->entry : 0);
}

static void add_calls(struct call_graph *graph, const struct table *observed_calls)
{
    TABLE_EACH(struct observed_call, observed, observed_calls) {
        if (!observed->key.callee || !(observed->samples > 0))
            continue;

        const struct cfg *cfg = &observed->caller->cfg;
        uint32_t position = (uint32_t)(observed->key.instruction - cfg->instructions.items);
        const struct observed_call *any = table_find(
            observed_calls, &(struct observed_call){.key = {observed->key.instruction, NULL}});

        array_push(&graph->calls,
                   (struct call_edge){observed->caller, observed->key.callee, position,
                                      cfg->block_of[position], .seen = observed->samples,
                                      .seen_at_site = any->samples});
    }
    call_graph_sort_calls(graph);
}

void find_targets(struct sampled_binary *sampled)
{
    struct table observed_calls = TABLE_OF(struct observed_call);

    sight_calls(sampled, &observed_calls);
    table_sort(&observed_calls, by_address);
    undo_tail_calls(&sampled->graph, &observed_calls);
    add_calls(&sampled->graph, &observed_calls);
    table_deinit(&observed_calls);
}
