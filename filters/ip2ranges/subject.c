#include "filters/ip2ranges/subject.h"

#include "common/base/count.h"

/* In another build of an x86-64 program, about three quarters of the samples miss. */
static const double MOST_MISFITS = 0.2;

/* Counts the node's samples as used, or as lost for some reason. */
static const struct instruction *sampled_instruction(struct subject *subject,
                                                     const struct stack_node *node)
{
    const struct instruction *instruction = NULL;
    uint64_t address, *fate = &subject->outside_code;

    if (placement_to_address(&subject->placement, node->key.place.address, &address)) {
        struct function *function = binary_function_at(subject->placement.binary, address);

        instruction = function ? function_instruction_at(function, address) : NULL;
        fate = instruction ? &subject->used
               : function  ? &subject->off_instructions
                           : &subject->outside_functions;
    }
    *fate = count_add(*fate, node->samples);
    return instruction;
}

/* Code without frame pointers leaves anything at all on stacks. */
static const struct instruction *calling_instruction(const struct subject *subject,
                                                     const struct stack_node *node)
{
    const struct instruction *call = NULL;
    uint64_t address;

    if (placement_to_address(&subject->placement, node->key.place.address - 1, &address))
        call = binary_instruction_before(subject->placement.binary, address + 1);
    return call && instruction_is_call(call) ? call : NULL;
}

/* A walk of frame pointers misses the caller of code that has no frame. Other unwinders do not. */
static bool shows_caller(struct subject *subject, const struct stack_frame *frame)
{
    struct routine *routine = frame->routine;

    if (frame->caller && frame_instruction(&subject->frames.items[frame->caller - 1])->target ==
                             routine->cfg.function->entry)
        return true;
    if (!routine->shape)
        routine->shape = shape_of(routine->cfg.function, &subject->program.shapes);
    return routine->shape->framed[frame->position];
}

/* Returns the new frame's position plus one, or 0 if the node is of no use. */
static uint32_t add_frame(struct subject *subject, const struct stack_node *node, uint32_t caller)
{
    const struct instruction *instruction =
        node->key.is_leaf ? sampled_instruction(subject, node) : calling_instruction(subject, node);

    if (!instruction)
        return 0;

    struct function *function = binary_function_at(subject->placement.binary, instruction->address);
    struct routine *routine = program_routine(&subject->program, function);
    struct stack_frame frame = {routine, (uint32_t)(instruction - routine->cfg.instructions.items),
                                caller, (double)node->samples, .is_leaf = node->key.is_leaf};

    if (frame.is_leaf) {
        routine->sites[frame.position].samples += frame.samples;
        routine->samples += frame.samples;
    }
    frame.lost_caller = node->key.parent && !shows_caller(subject, &frame);
    subject->has_stacks |= caller && !frame.lost_caller;
    array_push(&subject->frames, frame);
    return (uint32_t)subject->frames.count;
}

/* A binary is a subject if a sample fell in it. */
static void find_subjects(struct table *subjects, const struct intake *intake)
{
    TABLE_EACH(struct stack_node, node, &intake->nodes) {
        if (!node->key.is_leaf)
            continue;

        struct subject *subject = table_insert(subjects, (const void *)&node->key.place.binary);

        if (!subject->placement.binary) {
            subject->placement = intake_placement(intake, subject->key);
            program_init(&subject->program, subject->placement.binary);
        }
    }
}

static void add_frames(struct table *subjects, const struct intake *intake)
{
    const struct stack_node *nodes = intake->nodes.entries;
    uint32_t *frame_of = xcalloc(intake->nodes.count, sizeof *frame_of);

    for (size_t i = 0; i < intake->nodes.count; i++) {
        const struct label *key = nodes[i].key.place.binary;
        struct subject *subject = table_find(subjects, (const void *)&key);
        uint32_t parent = nodes[i].key.parent;
        bool within = parent && nodes[parent - 1].key.place.binary == key;

        if (subject)
            frame_of[i] = add_frame(subject, &nodes[i], within ? frame_of[parent - 1] : 0);
    }
    free(frame_of);
}

/* Addresses that count from a base are shared with whatever else was loaded. */
static void check_fit(const struct subject *subject)
{
    const char *path = subject->placement.binary->path;
    uint64_t misfits =
        count_add(subject->off_instructions, subject->placement.linear ? 0 : subject->outside_code);
    double share = count_share(misfits, count_add(misfits, subject->used));

    if (!is_build_id(label_text(subject->key)) && share > MOST_MISFITS)
        fail("%s: %.0f%% of its samples are at none of its instructions; give the very build that "
             "was recorded",
             path, 100 * share);
    if (!subject->used && text_is(label_text(subject->key), ABSOLUTE_BINARY))
        fail("%s: no sample is at its link addresses, and the recording does not say where it was "
             "loaded; print it again with perf script --show-mmap-events",
             path);
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct subject *)a)->key->text, ((const struct subject *)b)->key->text);
}

void subjects_init(struct table *subjects, const struct intake *intake)
{
    *subjects = TABLE_OF(struct subject);
    find_subjects(subjects, intake);
    table_sort(subjects, by_key);
    add_frames(subjects, intake);
    TABLE_EACH(struct subject, subject, subjects) {
        check_fit(subject);
        program_link(&subject->program);
    }
}

void subject_deinit(struct subject *subject)
{
    program_deinit(&subject->program);
    array_deinit(&subject->frames);
}

void subject_put_skipped(const struct subject *subject, struct keys *keys, struct writer *writer)
{
    writer_put_skipped(writer, keys, subject->key, "samples", "outside any function",
                       count_add(subject->outside_code, subject->outside_functions));
    writer_put_skipped(writer, keys, subject->key, "samples", "in the middle of an instruction",
                       subject->off_instructions);
}
