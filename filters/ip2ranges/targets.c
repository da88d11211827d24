#include "filters/ip2ranges/targets.h"

struct sighting {
    struct {
        const struct instruction *instruction;
        struct routine *callee; /* NULL stands for any. */
    } key;
    struct routine *caller;
    double samples;
};

static void add_sighting(struct table *sightings, const struct stack_frame *call,
                         struct routine *callee, double samples)
{
    struct sighting *sighting =
        table_insert(sightings, &(struct sighting){.key = {frame_instruction(call), callee}});

    sighting->caller = call->routine;
    sighting->samples += samples;
}

static bool calls_indirectly(const struct stack_frame *frame)
{
    return !frame->is_leaf && frame_instruction(frame)->kind == INSTRUCTION_INDIRECT_CALL;
}

/* A sample that lost its caller says nothing about the call before that. */
static void sight_calls(const struct subject *subject, struct table *sightings)
{
    ARRAY_EACH(frame, &subject->frames) {
        const struct stack_frame *call =
            frame->caller ? &subject->frames.items[frame->caller - 1] : NULL;

        if (!frame->lost_caller)
            frame->routine->seen += frame->samples;
        if (calls_indirectly(frame))
            add_sighting(sightings, frame, NULL, frame->samples);
        if (!call || !calls_indirectly(call))
            continue;
        if (frame->lost_caller)
            add_sighting(sightings, call, NULL, -frame->samples);
        else
            add_sighting(sightings, call, frame->routine, frame->samples);
    }
}

/* A tail call leaves no frame, so its callee seems to be called from the site itself. Those samples
 * belong to the target that made the tail call. */
static void undo_tail_calls(const struct program *program, struct table *sightings)
{
    TABLE_EACH(struct sighting, sighting, sightings) {
        struct call_list calls = {0};

        if (sighting->key.callee && sighting->samples > 0)
            calls = routine_calls(program, sighting->key.callee);
        ARRAY_EACH(call, &calls) {
            struct sighting wanted = {.key = {sighting->key.instruction, call->callee}};
            struct sighting *seeming =
                instruction_is_call(call_instruction(call)) ? NULL : table_find(sightings, &wanted);

            if (seeming) {
                sighting->samples += seeming->samples;
                sighting->key.callee->seen += seeming->samples;
                seeming->samples = 0;
            }
        }
    }
}

static int by_address(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;

    if (a->key.instruction != b->key.instruction)
        return COMPARE(a->key.instruction->address, b->key.instruction->address);
    return COMPARE(a->key.callee ? a->key.callee->cfg.function->entry : 0,
                   b->key.callee ? b->key.callee->cfg.function->entry : 0);
}

static void add_calls(struct program *program, const struct table *sightings)
{
    TABLE_EACH(struct sighting, sighting, sightings) {
        if (!sighting->key.callee || !(sighting->samples > 0))
            continue;

        const struct cfg *cfg = &sighting->caller->cfg;
        uint32_t position = (uint32_t)(sighting->key.instruction - cfg->instructions.items);
        const struct sighting *any =
            table_find(sightings, &(struct sighting){.key = {sighting->key.instruction, NULL}});

        array_push(&program->calls,
                   (struct call){sighting->caller, sighting->key.callee, position,
                                 cfg->block_of[position], .seen = sighting->samples,
                                 .seen_at_site = any->samples});
    }
    program_sort_calls(program);
}

void find_targets(struct subject *subject)
{
    struct table sightings = TABLE_OF(struct sighting);

    sight_calls(subject, &sightings);
    table_sort(&sightings, by_address);
    undo_tail_calls(&subject->program, &sightings);
    add_calls(&subject->program, &sightings);
    table_deinit(&sightings);
}
