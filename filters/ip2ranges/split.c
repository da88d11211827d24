/* All instances together tell how many samples a block draws for its flow, stalls included. So an
 * instance's part of a block's samples is its part of the flow, where there are enough of them. */
#include "filters/ip2ranges/split.h"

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
static void share_out(portion_array *portions, const struct routine *routine)
{
    double all_own = 0, all_within = 0;

    ARRAY_EACH(portion, portions) {
        all_own += own_samples(portion->instance, &routine->cfg);
        all_within += portion->instance->samples;
    }
    ARRAY_EACH(portion, portions) {
        double own = own_samples(portion->instance, &routine->cfg);

        portion->share = (own + portion->instance->samples / all_within) / (all_own + 1);
        portion->circulation.least = portion->share * routine->total.least;
        for (size_t i = 0; i < routine->network.arcs.count; i++)
            portion->circulation.flows[i] = portion->share * routine->total.flows[i];
    }
}

static double evidence_for(const struct portion *portion, const struct routine *routine, size_t arc)
{
    return samples_in(portion->instance, &routine->cfg, arc) + LIKENESS * portion->share;
}

/* The portions' flows on an arc, as a multiple of what they should add up to. */
static double excess_on(const portion_array *portions, const struct routine *routine, size_t arc)
{
    double sum = 0;

    ARRAY_EACH(portion, portions)
        sum += portion->circulation.flows[arc];
    return sum / routine->total.flows[arc];
}

/* An arc's price is the samples that a unit of flow draws there. It rises while the portions add up
 * to too much. */
static void fit(portion_array *portions, const struct routine *routine)
{
    size_t count = routine->network.arcs.count;
    double *prices = xcalloc(count, sizeof *prices);
    struct force *forces = xcalloc(count, sizeof *forces);

    ARRAY_EACH(portion, portions)
        for (size_t i = 0; i < count; i++)
            prices[i] += evidence_for(portion, routine, i) / routine->total.flows[i];
    for (int step = 0; step < STEPS; step++) {
        ARRAY_EACH(portion, portions) {
            for (size_t i = 0; i < count; i++) {
                double own = evidence_for(portion, routine, i);

                forces[i] = (struct force){own - prices[i] * portion->circulation.flows[i], own};
            }
            circulation_step(&portion->circulation, &routine->network, forces);
        }
        for (size_t i = 0; i < count; i++)
            prices[i] *= excess_on(portions, routine, i);
    }
    free(forces);
    free(prices);
}

static void scale_to_total(portion_array *portions, const struct routine *routine)
{
    for (size_t i = 0; i < routine->network.arcs.count; i++) {
        double excess = excess_on(portions, routine, i);

        ARRAY_EACH(portion, portions)
            portion->circulation.flows[i] /= excess;
    }
}

void portions_init(portion_array *portions, const struct instances *instances,
                   const struct routine *routine)
{
    const struct instance *instance =
        instance_at(instances, instances->first[routine->cfg.function->number]);

    *portions = (portion_array){0};
    for (; instance; instance = instance_at(instances, instance->next)) {
        array_push(portions, (struct portion){.instance = instance});
        circulation_init(&array_last(portions).circulation, &routine->network, 1);
    }
    if (portions->count > 1) {
        share_out(portions, routine);
        fit(portions, routine);
    }
    scale_to_total(portions, routine);
}

void portions_deinit(portion_array *portions)
{
    ARRAY_EACH(portion, portions)
        circulation_deinit(&portion->circulation);
    array_deinit(portions);
}
