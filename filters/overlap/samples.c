/* Compares two sample profiles. A block is one location in one inline path of one function. */
#include "common/profile/summary.h"
#include "filters/overlap/compare.h"
#include "filters/overlap/measures.h"

/* One top-level function or context, which one side may lack. */
struct function {
    struct subject subject;
    bool present[2];
    double sums[2], one_sided[2]; /* All its samples, and those in blocks that the other lacks. */
    uint64_t largest[2];
    double lesser, greater; /* Summed over its blocks. */
    double distance;        /* Between the two distributions within it, from 0 to 2. */
    double shape, similarity;
};

struct comparison {
    const struct settings *settings;
    struct report *report;
    double sums[2], call_sums[2];
    uint64_t hot_thresholds[2];

    struct function current;
    double similarity, shape, call_overlap;
    double lesser, greater, one_sided[2];
    struct membership functions, hot_functions, hot_blocks;
    uint64_t other_checksums;
    struct ranking ranking;
    ARRAY(struct function) listed;
};

/* Walks two finalized lists of function profiles side by side. */
struct join {
    const function_samples_array *lists[2];
    size_t next[2];
    const struct function_samples *all_samples[2]; /* One may be NULL. */
};

static int compare_places(const struct function_samples *a, const struct function_samples *b)
{
    int order = location_compare(a->site, b->site);

    return order ? order
                 : subject_compare((struct subject){a->name, a->callers},
                                   (struct subject){b->name, b->callers});
}

static const struct function_samples *peek(const struct join *join, enum side side, size_t ahead)
{
    const function_samples_array *list = join->lists[side];

    return join->next[side] + ahead < list->count ? list->items[join->next[side] + ahead] : NULL;
}

static bool has_another_version(const struct join *join, enum side side)
{
    const struct function_samples *samples = peek(join, side, 0), *after = peek(join, side, 1);

    return after && after->name == samples->name && compare_places(samples, after) == 0;
}

static bool join_next(struct join *join)
{
    const struct function_samples *base = peek(join, BASE, 0), *test = peek(join, TEST, 0);
    int order = base && test ? compare_places(base, test) : COMPARE(!base, !test);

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

static bool is_hot(const struct comparison *comparison, enum side side, uint64_t count)
{
    return count && count >= comparison->hot_thresholds[side];
}

static void add_block(struct comparison *comparison, const struct line *base,
                      const struct line *test)
{
    uint64_t counts[2] = {base ? base->count : 0, test ? test->count : 0};
    struct function *function = &comparison->current;

    for (enum side side = BASE; side <= TEST; side++) {
        function->largest[side] = MAX(function->largest[side], counts[side]);
        function->one_sided[side] += base && test ? 0 : (double)counts[side];
    }
    function->lesser += (double)MIN(counts[BASE], counts[TEST]);
    function->greater += (double)MAX(counts[BASE], counts[TEST]);
    function->distance += __builtin_fabs(share_of((double)counts[BASE], function->sums[BASE]) -
                                         share_of((double)counts[TEST], function->sums[TEST]));
    function->shape += lesser_share(counts, comparison->sums);
    membership_add(&comparison->hot_blocks, is_hot(comparison, BASE, counts[BASE]),
                   is_hot(comparison, TEST, counts[TEST]));
}

static void add_lines(struct comparison *comparison, const struct function_samples *base,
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

static void add_calls(struct comparison *comparison, const target_array *base,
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

static void add_functions(struct comparison *comparison,
                          const struct function_samples *const all_samples[2])
{
    static const struct function_samples absent;
    const struct function_samples *base = all_samples[BASE] ? all_samples[BASE] : &absent;
    const struct function_samples *test = all_samples[TEST] ? all_samples[TEST] : &absent;

    add_lines(comparison, base, test);
    add_calls(comparison, &base->targets, &test->targets);
    for (struct join join = {.lists = {&base->inlinees, &test->inlinees}}; join_next(&join);)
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

static void measure_function(struct comparison *comparison,
                             const struct function_samples *const all_samples[2])
{
    struct function *function = &comparison->current;

    *function = (struct function){0};
    for (enum side side = BASE; side <= TEST; side++)
        if (all_samples[side]) {
            function->subject =
                (struct subject){all_samples[side]->name, all_samples[side]->callers};
            function->present[side] = true;
            function->sums[side] = samples_in(all_samples[side]);
        }
    add_functions(comparison, all_samples);
    comparison->other_checksums += all_samples[BASE] && all_samples[TEST] &&
                                   all_samples[BASE]->checksum != all_samples[TEST]->checksum;
}

static void add_function(struct comparison *comparison, struct function *function)
{
    struct difference difference = {function->subject, .common = function->shape};
    bool matched = function->present[BASE] && function->present[TEST];
    double *shares = difference.shares;

    for (enum side side = BASE; side <= TEST; side++) {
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
    membership_add(&comparison->functions, function->present[BASE], function->present[TEST]);
    membership_add(&comparison->hot_functions, is_hot(comparison, BASE, function->largest[BASE]),
                   is_hot(comparison, TEST, function->largest[TEST]));
    ranking_add(&comparison->ranking, difference);
    if ((matched && MAX(function->similarity, 0) < comparison->settings->similar_below) ||
        is_listed(comparison->settings, comparison->report->keys, function->subject,
                  function->largest[TEST], matched))
        array_push(&comparison->listed, *function);
}

static void survey_side(struct comparison *comparison, enum side side,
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

static void print_figures(const struct comparison *comparison)
{
    struct report *report = comparison->report;
    struct grid grid = grid_with_titles(FIGURE_TITLES);

    put_figure(report, &grid, "shape", comparison->shape);
    grid_end_row(&grid);
    put_figure(report, &grid, "similarity", comparison->similarity);
    grid_end_row(&grid);
    put_figure(report, &grid, "block", share_of(comparison->lesser, comparison->greater));
    grid_cell(&grid, "-");
    for (enum side side = BASE; side <= TEST; side++)
        grid_percent(&grid, share_of(comparison->one_sided[side], comparison->sums[side]));
    grid_end_row(&grid);
    if (comparison->call_sums[BASE] > 0 || comparison->call_sums[TEST] > 0) {
        put_figure(report, &grid, "call-target", comparison->call_overlap);
        grid_end_row(&grid);
    }
    put_membership(report, &grid, "function", &comparison->functions);
    put_membership(report, &grid, "hot-function", &comparison->hot_functions);
    put_membership(report, &grid, "hot-block", &comparison->hot_blocks);
    grid_print(&grid, NULL, &report->text);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    int order = COMPARE(b->sums[BASE], a->sums[BASE]);

    return order ? order : subject_compare(a->subject, b->subject);
}

static void add_function_row(struct grid *grid, const struct comparison *comparison,
                             const struct function *function)
{
    struct report *report = comparison->report;
    char *name = subject_text(report->keys, function->subject, true);

    for (enum side side = BASE; side <= TEST; side++)
        grid_percent(grid, share_of(function->sums[side], comparison->sums[side]));
    grid_percent(grid, report_function_figure(report, "similarity", function->subject,
                                              function->similarity));
    grid_percent(grid, report_function_figure(report, "block", function->subject,
                                              share_of(function->lesser, function->greater)));
    for (enum side side = BASE; side <= TEST; side++)
        grid_percent(grid, share_of(function->one_sided[side], function->sums[side]));
    for (enum side side = BASE; side <= TEST; side++)
        grid_cell(grid, "%.0f", function->sums[side]);
    grid_cell(grid, "%s", name);
    grid_end_row(grid);
    free(name);
}

static void print_listed(struct comparison *comparison)
{
    struct grid grid =
        grid_with_titles("of base\tof test\tsimilarity\tblock\tonly in base\tonly in test\t"
                         "base samples\ttest samples\t<function");

    array_sort(&comparison->listed, heaviest_first);
    ARRAY_EACH(function, &comparison->listed)
        add_function_row(&grid, comparison, function);
    grid_print(&grid, "By function:", &comparison->report->text);
}

void compare_samples(const struct any_profile pair[2], const struct settings *settings,
                     struct report *report)
{
    struct comparison comparison = {settings, report, .ranking.wanted = settings->top};
    struct join join = {.lists = {&pair[BASE].samples.functions, &pair[TEST].samples.functions}};

    for (enum side side = BASE; side <= TEST; side++)
        survey_side(&comparison, side, &pair[side]);
    while (join_next(&join)) {
        measure_function(&comparison, join.all_samples);
        add_function(&comparison, &comparison.current);
    }
    if (comparison.other_checksums)
        remark("%ju functions have different checksums in the two profiles, so their probes may "
               "not correspond; run match on the older profile first",
               (uintmax_t)comparison.other_checksums);
    print_figures(&comparison);
    ranking_print(&comparison.ranking, report);
    print_listed(&comparison);
    array_deinit(&comparison.listed);
}
