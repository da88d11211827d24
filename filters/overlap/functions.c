/* Compares two profiles by each function's share of the counts. */
#include "common/instrprof/sample_totals.h"
#include "filters/overlap/compare.h"
#include "filters/overlap/measures.h"

struct function_weight {
    uint64_t sum, largest;
    uint8_t mark;
};

struct function_weights {
    struct function_weight *by_name;
    uint64_t hot_threshold;
};

struct function_overlap_sums {
    const struct overlap_options *settings;
    struct overlap_report *report;
    size_t name_count;
    struct function_weights sides[2];
    double sums[2];

    double shape;
    struct set_overlap functions, hot_functions;
    struct difference_ranking ranking;
    ARRAY(const struct name *) listed;
};

static void weigh_counters(struct function_weights *weights, const struct instrprof *profile,
                           enum instrprof_selection selection)
{
    struct summary summary = instrprof_summarize(profile, selection).counts;

    weights->hot_threshold = summary_threshold(&summary, SUMMARY_HOT_CUTOFF);
    ARRAY_EACH(function, &profile->functions) {
        struct function_weight *weight = &weights->by_name[function->name->id];

        if (!instrprof_is_selected(profile, function, selection))
            continue;
        weight->mark = MAX(weight->mark, function->mark);
        for (size_t i = 0; i < function->counter_count && !function->mark; i++) {
            weight->sum = count_add(weight->sum, function->counters[i]);
            weight->largest = MAX(weight->largest, function->counters[i]);
        }
    }
}

/* Against another sample profile, every inlinee counts as its own function. */
static void weigh_samples(struct function_overlap_sums *comparison,
                          struct function_weights *weights, const struct profile *samples,
                          const struct any_profile *other)
{
    struct sample_totals *folded = xcalloc(comparison->name_count, sizeof *folded);
    struct summary summary = profile_summarize(samples);

    weights->hot_threshold = summary_threshold(&summary, SUMMARY_HOT_CUTOFF);
    ARRAY_EACH(function, &other->instrprof.functions)
        folded[function->name->id].instrumented |=
            instrprof_is_selected(&other->instrprof, function, comparison->settings->selection);
    if (!other->is_instrumented)
        ARRAY_EACH(function_samples, &samples->all_samples)
            folded[(*function_samples)->name->id].instrumented = true;
    total_samples_by_function(samples, folded);
    for (size_t id = 0; id < comparison->name_count; id++)
        weights->by_name[id] =
            (struct function_weight){.sum = folded[id].samples, .largest = folded[id].largest};
    free(folded);
}

static void weigh_side(struct function_overlap_sums *comparison, enum pair_side side,
                       const struct any_profile pair[2])
{
    struct function_weights *weights = &comparison->sides[side];
    const struct any_profile *own = &pair[side];

    weights->by_name = xcalloc(comparison->name_count, sizeof *weights->by_name);
    if (own->is_instrumented)
        weigh_counters(weights, &own->instrprof, comparison->settings->selection);
    else
        weigh_samples(comparison, weights, &own->samples, &pair[!side]);
    for (size_t id = 0; id < comparison->name_count; id++)
        comparison->sums[side] += (double)weights->by_name[id].sum;
    buffer_printf(&comparison->report->text, "%s: %s, %s, %.0f %s\n", side_names[side], own->name,
                  own->is_instrumented ? "instrumented" : "sampled", comparison->sums[side],
                  own->is_instrumented ? "counts" : "samples");
    if (comparison->sums[side] == 0)
        remark("%s: every count is zero, so nothing overlaps", own->name);
}

static void add_function(struct function_overlap_sums *comparison, const struct name *name)
{
    struct function_difference difference = {.key.name = name};
    bool ran[2], hot[2];

    for (enum pair_side side = BASE; side <= TEST; side++) {
        const struct function_weight *weight = &comparison->sides[side].by_name[name->id];

        difference.shares[side] = share_of((double)weight->sum, comparison->sums[side]);
        ran[side] = weight->sum || weight->mark;
        hot[side] = weight->mark == HOTNESS_HOT ||
                    (weight->sum && weight->largest >= comparison->sides[side].hot_threshold);
        if (weight->mark)
            difference.remark = "marked";
    }
    if (!ran[BASE] && !ran[TEST])
        return;
    if (ran[BASE] != ran[TEST])
        difference.remark = ran[BASE] ? "only in base" : "only in test";
    difference.common = MIN(difference.shares[BASE], difference.shares[TEST]);
    comparison->shape += difference.common;
    set_overlap_add(&comparison->functions, ran[BASE], ran[TEST]);
    set_overlap_add(&comparison->hot_functions, hot[BASE], hot[TEST]);
    ranking_add(&comparison->ranking, difference);
    if (is_listed(comparison->settings, comparison->report->keys, difference.key,
                  comparison->sides[TEST].by_name[name->id].largest, ran[BASE] && ran[TEST]))
        array_push(&comparison->listed, name);
}

static void print_figures(const struct function_overlap_sums *comparison)
{
    struct text_table table = text_table_with_titles(FIGURE_TITLES);

    put_figure(comparison->report, &table, "shape", comparison->shape);
    text_table_end_row(&table);
    put_set_overlap(comparison->report, &table, "function", &comparison->functions);
    put_set_overlap(comparison->report, &table, "hot-function", &comparison->hot_functions);
    text_table_print(&table, "Compared function by function:", &comparison->report->text);
}

static void add_function_row(struct text_table *table,
                             const struct function_overlap_sums *comparison,
                             struct function_key key)
{
    char *name = function_key_text(comparison->report->keys, key, true);
    double shares[2];

    for (enum pair_side side = BASE; side <= TEST; side++) {
        shares[side] = share_of((double)comparison->sides[side].by_name[key.name->id].sum,
                                comparison->sums[side]);
        text_table_percent(table, shares[side]);
    }
    double ratio = share_of(MIN(shares[BASE], shares[TEST]), MAX(shares[BASE], shares[TEST]));
    text_table_percent(table,
                       report_function_figure(comparison->report, "share-ratio", key, ratio));
    text_table_cell(table, "%s", name);
    text_table_end_row(table);
    free(name);
}

static void print_listed(struct function_overlap_sums *comparison)
{
    struct text_table table = text_table_with_titles("of base\tof test\tshare-ratio\t<function");

    array_sort(&comparison->listed, name_pointer_compare);
    ARRAY_EACH(name, &comparison->listed)
        add_function_row(&table, comparison, (struct function_key){.name = *name});
    text_table_print(&table, "By function:", &comparison->report->text);
}

void compare_functions(const struct any_profile pair[2], const struct overlap_options *settings,
                       struct overlap_report *report)
{
    struct function_overlap_sums comparison = {settings, report, report->keys->names.count,
                                               .ranking.wanted = settings->top};

    for (enum pair_side side = BASE; side <= TEST; side++)
        weigh_side(&comparison, side, pair);
    ARRAY_EACH(name, &report->keys->names)
        add_function(&comparison, *name);
    print_figures(&comparison);
    ranking_print(&comparison.ranking, "shape", report);
    print_listed(&comparison);
    array_deinit(&comparison.listed);
    free(comparison.sides[BASE].by_name);
    free(comparison.sides[TEST].by_name);
}
