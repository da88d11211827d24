/* Compares two sample profiles. A block is one location in one inline path of one function. */
#include "common/profile/summary.h"
#include "filters/overlap/behavior.h"
#include "filters/overlap/compare.h"

/* One top-level function or context, which one side may lack. */
struct function_overlap {
    struct function_key key;
    bool present[2];
    double sums[2], one_sided[2]; /* All its samples, and those in blocks that the other lacks. */
    uint64_t largest[2];
    double lesser, greater; /* Summed over its blocks. */
    double distance;        /* Between the two distributions within it, from 0 to 2. */
    double shape, similarity;
};

struct sample_overlap_sums {
    const struct overlap_options *settings;
    struct overlap_report *report;
    double sums[2], call_sums[2];
    uint64_t hot_thresholds[2];

    struct function_overlap current;
    double similarity, shape, call_overlap;
    double lesser, greater, one_sided[2];
    struct set_overlap functions, hot_functions, hot_blocks;
    uint64_t other_checksums;
    struct difference_ranking ranking;
    ARRAY(struct function_overlap) listed;
};

/* Walks two finalized lists of function profiles side by side. */
struct samples_join {
    const function_samples_array *lists[2];
    size_t next[2];
    const struct function_samples *all_samples[2]; /* One may be NULL. */
};

static int compare_keys(const struct function_samples *a, const struct function_samples *b)
{
    int order = location_compare(a->site, b->site);

    return order ? order
                 : function_key_compare((struct function_key){a->name, a->callers},
                                        (struct function_key){b->name, b->callers});
}

static const struct function_samples *peek(const struct samples_join *join, enum pair_side side,
                                           size_t ahead)
{
    const function_samples_array *list = join->lists[side];

    return join->next[side] + ahead < list->count ? list->items[join->next[side] + ahead] : NULL;
}

static bool has_another_version(const struct samples_join *join, enum pair_side side)
{
    const struct function_samples *samples = peek(join, side, 0), *after = peek(join, side, 1);

    return after && after->name == samples->name && compare_keys(samples, after) == 0;
}

static bool join_next(struct samples_join *join)
{
    const struct function_samples *base = peek(join, BASE, 0), *test = peek(join, TEST, 0);
    int order = base && test ? compare_keys(base, test) : COMPARE(!base, !test);

    if (!base && !test)
        return false;
    /* Checksums matter only where there is a choice. */
    if (base && test && !order &&
        (has_another_version(join, BASE) || has_another_version(join, TEST)))
        order = COMPARE(base->checksum, test->checksum);
    join->all_samples[BASE] = order <= 0 ? base : NULL;
    join->all_samples[TEST] = order >= 0 ? test : NULL;
    join->next[BASE] += order <= 0;
    join->next[TEST] += order >= 0;
    return true;
}

static bool is_hot(const struct sample_overlap_sums *comparison, enum pair_side side,
                   uint64_t count)
{
    return count && count >= comparison->hot_thresholds[side];
}

static void add_block(struct sample_overlap_sums *comparison, const struct line *base,
                      const struct line *test)
{
    uint64_t counts[2] = {base ? base->count : 0, test ? test->count : 0};
    struct function_overlap *function = &comparison->current;

    for (enum pair_side side = BASE; side <= TEST; side++) {
        function->largest[side] = MAX(function->largest[side], counts[side]);
        function->one_sided[side] += base && test ? 0 : (double)counts[side];
    }
    function->lesser += (double)MIN(counts[BASE], counts[TEST]);
    function->greater += (double)MAX(counts[BASE], counts[TEST]);
    function->distance += __builtin_fabs(share_of((double)counts[BASE], function->sums[BASE]) -
                                         share_of((double)counts[TEST], function->sums[TEST]));
    function->shape += lesser_share(counts, comparison->sums);
    set_overlap_add(&comparison->hot_blocks, is_hot(comparison, BASE, counts[BASE]),
                    is_hot(comparison, TEST, counts[TEST]));
}

static void add_lines(struct sample_overlap_sums *comparison, const struct function_samples *base,
                      const struct function_samples *test)
{
    for (size_t b = 0, t = 0; b < base->lines.count || t < test->lines.count;) {
        const struct line *in_base = b < base->lines.count ? &base->lines.items[b] : NULL;
        const struct line *in_test = t < test->lines.count ? &test->lines.items[t] : NULL;
        int order = in_base && in_test ? location_compare(in_base->location, in_test->location)
                                       : COMPARE(!in_base, !in_test);

        add_block(comparison, order <= 0 ? in_base : NULL, order >= 0 ? in_test : NULL);
        b += order <= 0;
        t += order >= 0;
    }
}

static void add_calls(struct sample_overlap_sums *comparison, const target_array *base,
                      const target_array *test)
{
    for (size_t b = 0, t = 0; b < base->count && t < test->count;) {
        const struct target *in_base = &base->items[b], *in_test = &test->items[t];
        int order = location_compare(in_base->location, in_test->location);

        if (!order)
            order = name_compare(in_base->name, in_test->name);
        if (!order)
            comparison->call_overlap +=
                lesser_share((uint64_t[]){in_base->count, in_test->count}, comparison->call_sums);
        b += order <= 0;
        t += order >= 0;
    }
}

static void add_functions(struct sample_overlap_sums *comparison,
                          const struct function_samples *const all_samples[2])
{
    static const struct function_samples absent;
    const struct function_samples *base = all_samples[BASE] ? all_samples[BASE] : &absent;
    const struct function_samples *test = all_samples[TEST] ? all_samples[TEST] : &absent;

    add_lines(comparison, base, test);
    add_calls(comparison, &base->targets, &test->targets);
    for (struct samples_join join = {.lists = {&base->inlinees, &test->inlinees}};
         join_next(&join);)
        add_functions(comparison, join.all_samples);
}

static double samples_in(const struct function_samples *samples)
{
    double sum = 0;

    ARRAY_EACH(line, &samples->lines)
        sum += (double)line->count;
    ARRAY_EACH(inlinee, &samples->inlinees)
        sum += samples_in(*inlinee);
    return sum;
}

static void measure_function(struct sample_overlap_sums *comparison,
                             const struct function_samples *const all_samples[2])
{
    struct function_overlap *function = &comparison->current;

    *function = (struct function_overlap){0};
    for (enum pair_side side = BASE; side <= TEST; side++)
        if (all_samples[side]) {
            function->key =
                (struct function_key){all_samples[side]->name, all_samples[side]->callers};
            function->present[side] = true;
            function->sums[side] = samples_in(all_samples[side]);
        }
    add_functions(comparison, all_samples);
    comparison->other_checksums += all_samples[BASE] && all_samples[TEST] &&
                                   all_samples[BASE]->checksum != all_samples[TEST]->checksum;
}

static void add_function(struct sample_overlap_sums *comparison, struct function_overlap *function)
{
    struct function_difference difference = {function->key, .common = function->shape};
    bool matched = function->present[BASE] && function->present[TEST];
    double *shares = difference.shares;

    for (enum pair_side side = BASE; side <= TEST; side++) {
        shares[side] = share_of(function->sums[side], comparison->sums[side]);
        comparison->one_sided[side] += function->one_sided[side];
    }
    if (matched)
        function->similarity =
            (1 - function->distance / 2) * (1 - __builtin_fabs(shares[BASE] - shares[TEST]));
    else
        difference.remark = function->present[BASE] ? "only in base" : "only in test";
    comparison->similarity += function->similarity * (shares[BASE] + shares[TEST]) / 2;
    comparison->shape += function->shape;
    comparison->lesser += function->lesser;
    comparison->greater += function->greater;
    set_overlap_add(&comparison->functions, function->present[BASE], function->present[TEST]);
    set_overlap_add(&comparison->hot_functions, is_hot(comparison, BASE, function->largest[BASE]),
                    is_hot(comparison, TEST, function->largest[TEST]));
    ranking_add(&comparison->ranking, difference);
    if ((matched && MAX(function->similarity, 0) < comparison->settings->similar_below) ||
        is_listed(comparison->settings, comparison->report->keys, function->key,
                  function->largest[TEST], matched))
        array_push(&comparison->listed, *function);
}

static void survey_side(struct sample_overlap_sums *comparison, enum pair_side side,
                        const struct any_profile *file)
{
    struct summary summary = profile_summarize(&file->samples);

    comparison->hot_thresholds[side] = summary_threshold(&summary, SUMMARY_HOT_CUTOFF);
    ARRAY_EACH(samples, &file->samples.all_samples) {
        ARRAY_EACH(line, &(*samples)->lines)
            comparison->sums[side] += (double)line->count;
        ARRAY_EACH(target, &(*samples)->targets)
            comparison->call_sums[side] += (double)target->count;
    }
    buffer_printf(&comparison->report->text, "%s: %s, sampled, %.0f samples\n", side_names[side],
                  file->name, comparison->sums[side]);
    if (comparison->sums[side] == 0)
        remark("%s: every count is zero, so nothing overlaps", file->name);
}

static void print_figures(const struct sample_overlap_sums *comparison,
                          const struct behavior_overlap *behavior)
{
    struct overlap_report *report = comparison->report;
    struct text_table table = text_table_with_titles(FIGURE_TITLES);

    put_figure(report, &table, "shape", comparison->shape);
    text_table_end_row(&table);
    put_figure(report, &table, "similarity", comparison->similarity);
    text_table_end_row(&table);
    put_figure(report, &table, "block", share_of(comparison->lesser, comparison->greater));
    text_table_cell(&table, "-");
    for (enum pair_side side = BASE; side <= TEST; side++)
        text_table_percent(&table, share_of(comparison->one_sided[side], comparison->sums[side]));
    text_table_end_row(&table);
    if (comparison->call_sums[BASE] > 0 || comparison->call_sums[TEST] > 0) {
        put_figure(report, &table, "call-target", comparison->call_overlap);
        text_table_end_row(&table);
    }
    put_set_overlap(report, &table, "function", &comparison->functions);
    put_set_overlap(report, &table, "hot-function", &comparison->hot_functions);
    put_set_overlap(report, &table, "hot-block", &comparison->hot_blocks);
    put_figure(report, &table, "behavior", behavior->overlap);
    text_table_end_row(&table);
    put_figure(report, &table, "within-chance", behavior->overlap + behavior->chance);
    text_table_end_row(&table);
    text_table_print(&table, NULL, &report->text);
    print_chance(behavior, report);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct function_overlap *a = left, *b = right;
    int order = COMPARE(b->sums[BASE], a->sums[BASE]);

    return order ? order : function_key_compare(a->key, b->key);
}

static void add_function_row(struct text_table *table, const struct sample_overlap_sums *comparison,
                             const struct function_overlap *function)
{
    struct overlap_report *report = comparison->report;
    char *name = function_key_text(report->keys, function->key, true);

    for (enum pair_side side = BASE; side <= TEST; side++)
        text_table_percent(table, share_of(function->sums[side], comparison->sums[side]));
    text_table_percent(
        table, report_function_figure(report, "similarity", function->key, function->similarity));
    text_table_percent(table,
                       report_function_figure(report, "block", function->key,
                                              share_of(function->lesser, function->greater)));
    for (enum pair_side side = BASE; side <= TEST; side++)
        text_table_percent(table, share_of(function->one_sided[side], function->sums[side]));
    for (enum pair_side side = BASE; side <= TEST; side++)
        text_table_cell(table, "%.0f", function->sums[side]);
    text_table_cell(table, "%s", name);
    text_table_end_row(table);
    free(name);
}

static void print_listed(struct sample_overlap_sums *comparison)
{
    struct text_table table =
        text_table_with_titles("of base\tof test\tsimilarity\tblock\tonly in base\tonly in test\t"
                               "base samples\ttest samples\t<function");

    array_sort(&comparison->listed, heaviest_first);
    ARRAY_EACH(function, &comparison->listed)
        add_function_row(&table, comparison, function);
    text_table_print(&table, "By function:", &comparison->report->text);
}

static bool is_flat(const struct profile *profile)
{
    return !(profile->flags & PROFILE_CONTEXTS) &&
           profile->all_samples.count == profile->functions.count;
}

void compare_samples(const struct any_profile pair[2], const struct overlap_options *settings,
                     struct overlap_report *report)
{
    struct sample_overlap_sums comparison = {settings, report, .ranking.wanted = settings->top};
    struct samples_join join = {
        .lists = {&pair[BASE].samples.functions, &pair[TEST].samples.functions}};
    /* Between flat profiles, a second ranking would repeat the first. */
    bool flat = is_flat(&pair[BASE].samples) && is_flat(&pair[TEST].samples);
    struct behavior_overlap behavior = compare_behavior(pair, flat ? 0 : settings->top);

    for (enum pair_side side = BASE; side <= TEST; side++)
        survey_side(&comparison, side, &pair[side]);
    while (join_next(&join)) {
        measure_function(&comparison, join.all_samples);
        add_function(&comparison, &comparison.current);
    }
    if (comparison.other_checksums)
        remark("%ju functions have different checksums in the two profiles, so their probes may "
               "not correspond; run match on the older profile first",
               (uintmax_t)comparison.other_checksums);
    print_figures(&comparison, &behavior);
    ranking_print(&comparison.ranking, "shape", report);
    ranking_print(&behavior.ranking, "behavior", report);
    print_listed(&comparison);
    array_deinit(&comparison.listed);
}
