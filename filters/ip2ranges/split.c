/* All instances together tell how many samples a block draws for its flow, stalls included. So an
 * instance's part of a block's samples is its part of the flow, where there are enough of them. */
#include "filters/ip2ranges/split.h"

enum { STEPS = 10 };

/* In samples: how firmly each arc is held to the instance's share of the whole function. */
static const double LIKENESS = 1;

static double samples_in(const struct instance *instance, const struct cfg *cfg, size_t arc)
{
    return instance->block_samples && arc < cfg->blocks.count ? instance->block_samples[arc] : 0;
}

static void fit(struct portion *portion, const struct routine *routine, const double *all_samples,
                double share)
{
    size_t count = routine->network.arcs.count;
    const double *total = routine->total.flows;
    double *flows = portion->circulation.flows;
    struct force *forces = xcalloc(count, sizeof *forces);

    portion->circulation.least = share * routine->total.least;
    for (size_t i = 0; i < count; i++)
        flows[i] = share * total[i];
    for (int step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < count; i++) {
            double own = samples_in(portion->instance, &routine->cfg, i) + LIKENESS * share;

            forces[i] =
                (struct force){own - (all_samples[i] + LIKENESS) * flows[i] / total[i], own};
        }
        circulation_step(&portion->circulation, &routine->network, forces);
    }
    free(forces);
}

/* An instance with few samples of its own gets its share by those of its callees. */
static void fit_all(portion_array *portions, const struct routine *routine)
{
    double *all_samples = xcalloc(routine->network.arcs.count, sizeof *all_samples);
    double all_own = 0, all_within = 0;

    ARRAY_EACH(portion, portions) {
        all_within += portion->instance->samples;
        for (size_t i = 0; i < routine->cfg.blocks.count; i++) {
            all_samples[i] += samples_in(portion->instance, &routine->cfg, i);
            all_own += samples_in(portion->instance, &routine->cfg, i);
        }
    }
    ARRAY_EACH(portion, portions) {
        double own = portion->instance->samples / all_within;

        for (size_t i = 0; i < routine->cfg.blocks.count; i++)
            own += samples_in(portion->instance, &routine->cfg, i);
        fit(portion, routine, all_samples, own / (all_own + 1));
    }
    free(all_samples);
}

static void scale_to_total(portion_array *portions, const struct routine *routine)
{
    for (size_t i = 0; i < routine->network.arcs.count; i++) {
        double sum = 0;

        ARRAY_EACH(portion, portions)
            sum += portion->circulation.flows[i];
        ARRAY_EACH(portion, portions)
            portion->circulation.flows[i] *= routine->total.flows[i] / sum;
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
    if (portions->count > 1)
        fit_all(portions, routine);
    scale_to_total(portions, routine);
}

void portions_deinit(portion_array *portions)
{
    ARRAY_EACH(portion, portions)
        circulation_deinit(&portion->circulation);
    array_deinit(portions);
}
