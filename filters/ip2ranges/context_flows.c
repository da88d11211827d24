/* All instances together tell how many samples a block draws for its flow, stalls included. So an
 * instance's part of a block's samples is its part of the flow, where there are enough of them. */
#include "filters/ip2ranges/context_flows.h"

enum { STEPS = 16 };

/* In samples: how firmly each arc is held to the instance's share of the whole function. */
static const double LIKENESS = 1;

static double samples_in(const struct instance *instance, const struct cfg *cfg, size_t arc)
{
    return instance->block_samples && arc < cfg->blocks.count ? instance->block_samples[arc] : 0;
}

static double own_samples(const struct instance *instance, const struct cfg *cfg)
{
    double samples = 0;

    for (size_t i = 0; i < cfg->blocks.count; i++)
        samples += samples_in(instance, cfg, i);
    return samples;
}

/* An instance with few samples of its own gets its share by those of its callees. */
static void share_out(context_flow_array *context_flows, const struct flow_function *flow_function)
{
    double all_own = 0, all_within = 0;

    ARRAY_EACH(context_flow, context_flows) {
        all_own += own_samples(context_flow->instance, &flow_function->cfg);
        all_within += context_flow->instance->samples;
    }
    ARRAY_EACH(context_flow, context_flows) {
        double own = own_samples(context_flow->instance, &flow_function->cfg);

        context_flow->share = (own + context_flow->instance->samples / all_within) / (all_own + 1);
        context_flow->circulation.least = context_flow->share * flow_function->total.least;
        for (size_t i = 0; i < flow_function->network.arcs.count; i++)
            context_flow->circulation.flows[i] =
                context_flow->share * flow_function->total.flows[i];
    }
}

static double evidence_for(const struct context_flow *context_flow,
                           const struct flow_function *flow_function, size_t arc)
{
    return samples_in(context_flow->instance, &flow_function->cfg, arc) +
           LIKENESS * context_flow->share;
}

/* The context flows' flows on an arc, as a multiple of what they should add up to. */
static double excess_on(const context_flow_array *context_flows,
                        const struct flow_function *flow_function, size_t arc)
{
    double sum = 0;

    ARRAY_EACH(context_flow, context_flows)
        sum += context_flow->circulation.flows[arc];
    return sum / flow_function->total.flows[arc];
}

/* An arc's price is the samples that a unit of flow draws there. It rises while the context flows
 * add up to too much. */
static void fit(context_flow_array *context_flows, const struct flow_function *flow_function)
{
    size_t count = flow_function->network.arcs.count;
    double *prices = xcalloc(count, sizeof *prices);
    struct gradient *gradients = xcalloc(count, sizeof *gradients);

    ARRAY_EACH(context_flow, context_flows)
        for (size_t i = 0; i < count; i++)
            prices[i] +=
                evidence_for(context_flow, flow_function, i) / flow_function->total.flows[i];
    for (int step = 0; step < STEPS; step++) {
        ARRAY_EACH(context_flow, context_flows) {
            for (size_t i = 0; i < count; i++) {
                double own = evidence_for(context_flow, flow_function, i);

                gradients[i] =
                    (struct gradient){own - prices[i] * context_flow->circulation.flows[i], own};
            }
            circulation_step(&context_flow->circulation, &flow_function->network, gradients);
        }
        for (size_t i = 0; i < count; i++)
            prices[i] *= excess_on(context_flows, flow_function, i);
    }
    free(gradients);
    free(prices);
}

static void scale_to_total(context_flow_array *context_flows,
                           const struct flow_function *flow_function)
{
    for (size_t i = 0; i < flow_function->network.arcs.count; i++) {
        double excess = excess_on(context_flows, flow_function, i);

        ARRAY_EACH(context_flow, context_flows)
            context_flow->circulation.flows[i] /= excess;
    }
}

void context_flows_init(context_flow_array *context_flows, const struct instances *instances,
                        const struct flow_function *flow_function)
{
    const struct instance *instance =
        instance_at(instances, instances->first[flow_function->cfg.function->number]);

    *context_flows = (context_flow_array){0};
    for (; instance; instance = instance_at(instances, instance->next)) {
        array_push(context_flows, (struct context_flow){.instance = instance});
        circulation_init(&array_last(context_flows).circulation, &flow_function->network, 1);
    }
    if (context_flows->count > 1) {
        share_out(context_flows, flow_function);
        fit(context_flows, flow_function);
    }
    scale_to_total(context_flows, flow_function);
}

void context_flows_deinit(context_flow_array *context_flows)
{
    ARRAY_EACH(context_flow, context_flows)
        circulation_deinit(&context_flow->circulation);
    array_deinit(context_flows);
}
