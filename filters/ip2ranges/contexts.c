#include "filters/ip2ranges/contexts.h"

/* A call gets an instance if it holds this many samples, and this share of all. */
static const double LEAST_SAMPLES = 50, LEAST_SHARE = 0.001;

struct instance_chooser {
    struct instances *instances;
    const struct sampled_binary *sampled;
    size_t max_depth;
    uint32_t *instance_of; /* By frame. */
};

/* Returns its position plus one. */
static uint32_t find_instance(struct instances *instances, struct flow_function *flow_function,
                              uint32_t parent, uint32_t position)
{
    struct instance *instance =
        table_insert(&instances->all, &(struct instance){.key = {flow_function, parent, position}});

    return (uint32_t)(instance - (struct instance *)instances->all.entries) + 1;
}

/* Recursion starts again from the base instance, as does a context that has grown too deep. */
static bool may_extend(const struct instance_chooser *chooser, uint32_t caller,
                       const struct flow_function *callee)
{
    for (size_t depth = 0; caller; depth++) {
        const struct instance *instance = instance_at(chooser->instances, caller);

        if (instance->key.flow_function == callee || depth == chooser->max_depth)
            return false;
        caller = instance->key.parent;
    }
    return true;
}

/* Not so if a tail call came between. */
static bool is_call_to(const struct stack_frame *call, const struct flow_function *callee)
{
    uint64_t target = frame_instruction(call)->target;

    return !target || target == callee->cfg.function->entry;
}

/* A call's instance is weighed even while it is not kept. */
static uint32_t enter(struct instance_chooser *chooser, const struct stack_frame *frame)
{
    struct instances *instances = chooser->instances;
    uint32_t base = find_instance(instances, frame->flow_function, 0, 0);

    if (frame->caller && !frame->lost_caller) {
        const struct stack_frame *call = &chooser->sampled->frames.items[frame->caller - 1];
        uint32_t caller = chooser->instance_of[frame->caller - 1];

        if (is_call_to(call, frame->flow_function) &&
            may_extend(chooser, caller, frame->flow_function)) {
            uint32_t number =
                find_instance(instances, frame->flow_function, caller, call->position);

            instance_at(instances, number)->samples += frame->samples;
            if (instance_at(instances, number)->kept)
                return number;
        }
    }
    if (!frame->lost_caller)
        instance_at(instances, base)->samples += frame->samples;
    return base;
}

static void assign_frames(struct instance_chooser *chooser)
{
    TABLE_EACH(struct instance, instance, &chooser->instances->all)
        instance->samples = 0;
    for (size_t i = 0; i < chooser->sampled->frames.count; i++)
        chooser->instance_of[i] = enter(chooser, &chooser->sampled->frames.items[i]);
}

/* Returns whether the choice has changed. */
static bool keep_heavy(struct instances *instances, double least)
{
    bool changed = false;

    TABLE_EACH(struct instance, instance, &instances->all) {
        bool kept = instance->key.parent && instance->samples >= least;

        changed |= kept != instance->kept;
        instance->kept = kept;
    }
    return changed;
}

/* A sample that lost its caller could belong to any instance, and so has no say in the split. */
static void count_block_samples(const struct instance_chooser *chooser)
{
    for (size_t i = 0; i < chooser->sampled->frames.count; i++) {
        const struct stack_frame *frame = &chooser->sampled->frames.items[i];
        struct instance *instance = instance_at(chooser->instances, chooser->instance_of[i]);
        const struct cfg *cfg = &frame->flow_function->cfg;

        if (!frame->is_leaf || frame->lost_caller)
            continue;
        if (!instance->block_samples)
            instance->block_samples = xcalloc(cfg->blocks.count, sizeof(double));
        instance->block_samples[cfg->block_of[frame->position]] += frame->samples;
    }
}

static const struct context *context_of(const struct instances *instances,
                                        const struct instance *instance,
                                        const struct sampled_binary *sampled, struct keys *keys)
{
    const struct instance *caller = instance_at(instances, instance->key.parent);
    struct frame call = {FRAME_ADDRESS, .binary = sampled->key};

    if (!caller)
        return NULL;
    mapping_to_recorded(
        &sampled->mapping,
        caller->key.flow_function->cfg.instructions.items[instance->key.position].address,
        &call.address);
    return context_extend(keys, caller->context, call);
}

static void add_to_routine(struct instances *instances, uint32_t number)
{
    struct instance *instance = instance_at(instances, number);
    uint32_t *first = &instances->first[instance->key.flow_function->cfg.function->number];

    instance->next = *first;
    *first = number;
}

static void list_by_routine(struct instances *instances, const struct sampled_binary *sampled,
                            struct keys *keys)
{
    for (uint32_t number = 1; number <= instances->all.count; number++) {
        struct instance *instance = instance_at(instances, number);

        if (instance->samples > 0 && (instance->kept || !instance->key.parent)) {
            instance->context = context_of(instances, instance, sampled, keys);
            instances->has_contexts |= instance->kept;
            add_to_routine(instances, number);
        }
    }
    ARRAY_EACH(flow_function, &sampled->graph.functions)
        if (!instances->first[(*flow_function)->cfg.function->number])
            add_to_routine(instances, find_instance(instances, *flow_function, 0, 0));
}

/* Keeping an instance moves its callees' samples, so each pass settles one more level. */
void instances_init(struct instances *instances, const struct sampled_binary *sampled,
                    size_t max_depth, struct keys *keys)
{
    struct instance_chooser chooser = {instances, sampled, max_depth,
                                       xcalloc(sampled->frames.count, sizeof(uint32_t))};
    double least = MAX(LEAST_SAMPLES, LEAST_SHARE * (double)sampled->fit.ips);

    *instances = (struct instances){
        TABLE_OF(struct instance),
        .first = xcalloc(binary_functions(sampled->mapping.binary).count, sizeof(uint32_t))};
    if (sampled->has_stacks && max_depth) {
        assign_frames(&chooser);
        for (size_t pass = 0; pass < 2 * max_depth && keep_heavy(instances, least); pass++)
            assign_frames(&chooser);
        count_block_samples(&chooser);
    }
    list_by_routine(instances, sampled, keys);
    free(chooser.instance_of);
}

void instances_deinit(struct instances *instances)
{
    TABLE_EACH(struct instance, instance, &instances->all)
        free(instance->block_samples);
    table_deinit(&instances->all);
    free(instances->first);
}
