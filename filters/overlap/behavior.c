#include "filters/overlap/behavior.h"

#include "common/profile/line_pool.h"
#include "common/profile/noise.h"

#include <math.h>

/* The estimate of chance is good to about this factor. */
static const double CHANCE_MARGIN = 2;

static double common_share(const struct line_list lines[2], const double sums[2])
{
    double common = 0;

    for (size_t b = 0, t = 0; b < lines[BASE].count && t < lines[TEST].count;) {
        const struct line *base = &lines[BASE].items[b], *test = &lines[TEST].items[t];
        int order = location_compare(base->location, test->location);

        if (!order)
            common += lesser_share((uint64_t[]){base->count, test->count}, sums);
        b += order <= 0;
        t += order >= 0;
    }
    return common;
}

static void add_function(struct behavior_overlap *behavior, struct line_pool pools[2],
                         const double sums[2], const struct name *name)
{
    struct function_difference difference = {.key.name = name};
    struct line_list lines[2];

    for (enum pair_side side = BASE; side <= TEST; side++) {
        lines[side] = line_pool_of(&pools[side], name);
        difference.shares[side] = share_of(line_list_sum(lines[side]), sums[side]);
    }
    if (!lines[BASE].count != !lines[TEST].count)
        difference.remark = lines[BASE].count ? "only in base" : "only in test";
    difference.common = common_share(lines, sums);
    behavior->overlap += difference.common;
    ranking_add(&behavior->ranking, difference);
}

struct behavior_overlap compare_behavior(const struct any_profile pair[2], size_t ranked)
{
    struct behavior_overlap behavior = {.ranking.wanted = ranked};
    struct line_pool pools[2];
    double sums[2], errors[2];

    for (enum pair_side side = BASE; side <= TEST; side++) {
        struct noise noise;

        line_pool_init(&pools[side], &pair[side].samples);
        noise = line_pool_noise(&pools[side], &pair[side].sampling);
        sums[side] = noise.counts;
        errors[side] = noise.counts > 0 ? noise.share : 0;
        if (!noise.sampling.known && !behavior.unknown_sampling)
            behavior.unknown_sampling = pair[side].name;
    }
    /* Each error is that between two recordings of its own length. */
    behavior.chance = hypot(errors[BASE], errors[TEST]) / M_SQRT2;
    ARRAY_EACH(name, &pair[BASE].samples.keys->names)
        add_function(&behavior, pools, sums, *name);
    line_pool_deinit(&pools[BASE]);
    line_pool_deinit(&pools[TEST]);
    return behavior;
}

void print_chance(const struct behavior_overlap *behavior, struct overlap_report *report)
{
    double difference = MAX(1 - behavior->overlap, 0);

    buffer_printf(&report->text,
                  "\nWhatever was inlined, the runs differ in %.1f%% of their counts. Chance "
                  "explains %s %.1f%%.\n",
                  100 * difference, behavior->unknown_sampling ? "at least" : "about",
                  100 * behavior->chance);
    if (difference <= CHANCE_MARGIN * behavior->chance)
        buffer_add_string(&report->text, "They could be two recordings of the same run.\n");
    else if (!behavior->unknown_sampling)
        buffer_add_string(&report->text, "The rest is a change in the program or its work.\n");
    else
        buffer_printf(&report->text,
                      "It may explain much more: %s does not say how many samples it rests on.\n"
                      "To know, compare streams from profpipe -f stream.\n",
                      behavior->unknown_sampling);
}
