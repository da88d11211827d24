/* Compares two instrumentation profiles. */
#include "filters/overlap/compare.h"
#include "filters/overlap/measures.h"

/* The edges, and then each enum value_kind. */
enum { EDGE, FIRST_VALUE, METRICS = FIRST_VALUE + VALUE_KINDS };

static const char *const metric_names[METRICS] = {"edge", "indirect-call", "memop", "vtable"};

enum pair_state { MATCHED, MISMATCHED, UNIQUE, MARKED, PAIR_STATES };

static const char *const standing_names[PAIR_STATES][2] = {
    {"matched", "matched"},
    {"mismatched in base", "mismatched in test"},
    {"only in base", "only in test"},
    {"marked in base", "marked in test"},
};

struct counter_totals {
    double sums[METRICS][2];
};

/* One function, or the two sides of a matched one. */
struct counter_pair {
    const struct instrprof_function *sides[2];
    enum pair_side side; /* One that is there. */
    enum pair_state state;
};

struct counter_overlap_sums {
    const struct instrprof *profiles[2];
    const struct overlap_options *settings;
    struct overlap_report *report;
    uint8_t *sides_by_name; /* As bits. */
    struct counter_totals program;

    double overlap[METRICS];
    uint64_t functions[PAIR_STATES][2];
    struct counter_totals by_standing[PAIR_STATES];
    struct difference_ranking ranking;
    ARRAY(struct counter_pair) listed;
};

static void add_sums(struct counter_totals *totals, enum pair_side side,
                     const struct instrprof_function *function)
{
    double edges = 0;

    if (!function || function->mark)
        return;
    for (size_t i = 0; i < function->counter_count; i++)
        edges += (double)function->counters[i];
    totals->sums[EDGE][side] += edges;
    ARRAY_EACH(value, &function->values)
        totals->sums[FIRST_VALUE + value->kind][side] += (double)value->count;
}

static struct counter_totals totals_of(const struct counter_pair *pair)
{
    struct counter_totals totals = {0};

    for (enum pair_side side = BASE; side <= TEST; side++)
        add_sums(&totals, side, pair->sides[side]);
    return totals;
}

/* Adds up the lesser share of `totals` for each counter and value of a matched pair. */
static void score(const struct counter_pair *pair, const struct counter_totals *totals,
                  double overlap[METRICS])
{
    const struct instrprof_function *base = pair->sides[BASE], *test = pair->sides[TEST];

    for (size_t i = 0; i < base->counter_count; i++)
        overlap[EDGE] +=
            lesser_share((uint64_t[]){base->counters[i], test->counters[i]}, totals->sums[EDGE]);
    for (size_t b = 0, t = 0; b < base->values.count && t < test->values.count;) {
        const struct instrprof_value *in_base = &base->values.items[b],
                                     *in_test = &test->values.items[t];
        int order = value_compare(in_base, in_test);
        size_t metric = FIRST_VALUE + in_base->kind;

        if (order == 0)
            overlap[metric] +=
                lesser_share((uint64_t[]){in_base->count, in_test->count}, totals->sums[metric]);
        b += order <= 0;
        t += order >= 0;
    }
}

static void add_pair(struct counter_overlap_sums *comparison, struct counter_pair pair)
{
    const struct instrprof_function *test = pair.sides[TEST];
    struct function_difference difference = {.key.name = pair.sides[pair.side]->name};
    struct counter_totals totals = totals_of(&pair);
    double overlap[METRICS] = {0};

    if (pair.state == MATCHED)
        score(&pair, &comparison->program, overlap);
    else
        difference.remark = standing_names[pair.state][pair.side];
    for (size_t metric = 0; metric < METRICS; metric++)
        comparison->overlap[metric] += overlap[metric];
    for (enum pair_side side = BASE; side <= TEST; side++)
        difference.shares[side] =
            share_of(totals.sums[EDGE][side], comparison->program.sums[EDGE][side]);
    difference.common = overlap[EDGE];
    ranking_add(&comparison->ranking, difference);
    if (is_listed(comparison->settings, comparison->report->keys, difference.key,
                  test && !test->mark ? instrprof_largest_counter(test) : 0, pair.state == MATCHED))
        array_push(&comparison->listed, pair);
}

static void tally(struct counter_overlap_sums *comparison, enum pair_state state,
                  enum pair_side side, const struct instrprof_function *function)
{
    comparison->functions[state][side]++;
    if (state != MATCHED)
        add_sums(&comparison->by_standing[state], side, function);
}

static bool have_same_shape(const struct instrprof_function *a, const struct instrprof_function *b)
{
    return a->counter_count == b->counter_count && memcmp(a->sites, b->sites, sizeof a->sites) == 0;
}

static void add_alone(struct counter_overlap_sums *comparison, enum pair_side side,
                      const struct instrprof_function *function)
{
    bool name_in_other = comparison->sides_by_name[function->name->id] >> !side & 1;
    struct counter_pair pair = {.side = side, .state = name_in_other ? MISMATCHED : UNIQUE};

    pair.sides[side] = function;
    if (function->mark)
        pair.state = MARKED;
    /* A version that never ran cannot disagree with another. */
    if (pair.state == MISMATCHED && !instrprof_largest_counter(function)) {
        tally(comparison, MATCHED, side, function);
        return;
    }
    tally(comparison, pair.state, side, function);
    add_pair(comparison, pair);
}

static void add_both(struct counter_overlap_sums *comparison, const struct instrprof_function *base,
                     const struct instrprof_function *test)
{
    struct counter_pair pair = {{base, test}, test->mark ? TEST : BASE, MATCHED};

    if (base->mark || test->mark)
        pair.state = MARKED;
    for (enum pair_side side = BASE; side <= TEST; side++)
        tally(comparison, pair.sides[side]->mark ? MARKED : MATCHED, side, pair.sides[side]);
    add_pair(comparison, pair);
}

static void match_side(struct counter_overlap_sums *comparison, enum pair_side side)
{
    const struct instrprof *own = comparison->profiles[side], *other = comparison->profiles[!side];
    enum instrprof_selection selection = comparison->settings->selection;

    ARRAY_EACH(function, &own->functions) {
        if (!instrprof_is_selected(own, function, selection))
            continue;
        const struct instrprof_function *partner =
            instrprof_find(other, function->name, function->hash);
        if (!partner || !have_same_shape(function, partner) ||
            !instrprof_is_selected(other, partner, selection))
            add_alone(comparison, side, function);
        else if (side == BASE)
            add_both(comparison, function, partner);
    }
}

static void survey_side(struct counter_overlap_sums *comparison, enum pair_side side,
                        const char *file)
{
    const struct instrprof *profile = comparison->profiles[side];
    uint64_t functions = 0;

    ARRAY_EACH(function, &profile->functions)
        if (instrprof_is_selected(profile, function, comparison->settings->selection)) {
            comparison->sides_by_name[function->name->id] |= 1U << side;
            add_sums(&comparison->program, side, function);
            functions++;
        }
    buffer_printf(&comparison->report->text, "%s: %s, instrumented, %ju functions\n",
                  side_names[side], file, (uintmax_t)functions);
    if (comparison->program.sums[EDGE][side] == 0)
        remark("%s: every counter is zero, so nothing overlaps", file);
}

static bool has_metric(const struct counter_totals *totals, size_t metric)
{
    return metric == EDGE || totals->sums[metric][BASE] > 0 || totals->sums[metric][TEST] > 0;
}

static void add_sum_cells(struct text_table *table, const double sums[2])
{
    text_table_cell(table, "%.0f", sums[BASE]);
    text_table_cell(table, "%.0f", sums[TEST]);
}

static void print_figures(const struct counter_overlap_sums *comparison)
{
    struct text_table table = text_table_with_titles("<metric\toverlap\tbase sum\ttest sum");

    for (size_t metric = 0; metric < METRICS; metric++)
        if (has_metric(&comparison->program, metric)) {
            put_figure(comparison->report, &table, metric_names[metric],
                       comparison->overlap[metric]);
            add_sum_cells(&table, comparison->program.sums[metric]);
            text_table_end_row(&table);
        }
    text_table_print(&table, NULL, &comparison->report->text);
}

static void add_standing_row(struct text_table *table,
                             const struct counter_overlap_sums *comparison, enum pair_state state,
                             enum pair_side side)
{
    const struct counter_totals *program = &comparison->program;

    text_table_cell(table, "%s", standing_names[state][side]);
    text_table_count(table, comparison->functions[state][side]);
    for (size_t metric = 0; metric < METRICS; metric++)
        if (has_metric(program, metric) && (state == MISMATCHED || state == UNIQUE))
            text_table_percent(table, share_of(comparison->by_standing[state].sums[metric][side],
                                               program->sums[metric][side]));
    text_table_end_row(table);
}

static void print_standings(const struct counter_overlap_sums *comparison)
{
    struct buffer titles = {0};

    buffer_add_string(&titles, "<functions\tnumber");
    for (size_t metric = 0; metric < METRICS; metric++)
        if (has_metric(&comparison->program, metric))
            buffer_printf(&titles, "\t%s share", metric_names[metric]);
    buffer_add_char(&titles, '\0');
    struct text_table table = text_table_with_titles(titles.data);
    buffer_deinit(&titles);
    add_standing_row(&table, comparison, MATCHED, TEST);
    for (enum pair_state state = MISMATCHED; state < PAIR_STATES; state++)
        for (enum pair_side side = BASE; side <= TEST; side++)
            if (state != MARKED || comparison->functions[state][side])
                add_standing_row(&table, comparison, state, side);
    text_table_print(&table, NULL, &comparison->report->text);
}

static int compare_pairs(const void *left, const void *right)
{
    const struct counter_pair *a = left, *b = right;
    const struct instrprof_function *first = a->sides[a->side], *second = b->sides[b->side];
    int order = name_compare(first->name, second->name);

    if (!order)
        order = COMPARE(first->hash, second->hash);
    return order ? order : COMPARE(a->side, b->side);
}

static void add_function_rows(struct text_table *table, struct overlap_report *report,
                              const struct counter_pair *pair)
{
    const struct instrprof_function *function = pair->sides[pair->side];
    struct function_key key = {.name = function->name};
    char *name = function_key_text(report->keys, key, true);
    struct counter_totals totals = totals_of(pair);
    double overlap[METRICS] = {0};

    if (pair->state == MATCHED)
        score(pair, &totals, overlap);
    for (size_t metric = 0; metric < METRICS; metric++) {
        if (!has_metric(&totals, metric))
            continue;
        text_table_cell(table, "%s", metric_names[metric]);
        text_table_percent(
            table, report_function_figure(report, metric_names[metric], key, overlap[metric]));
        add_sum_cells(table, totals.sums[metric]);
        if (metric == EDGE)
            text_table_cell(table, "%s  (%s, hash %ju, %u counters)", name,
                            standing_names[pair->state][pair->side], (uintmax_t)function->hash,
                            function->counter_count);
        text_table_end_row(table);
    }
    free(name);
}

static void print_listed(struct counter_overlap_sums *comparison)
{
    struct text_table table =
        text_table_with_titles("<metric\toverlap\tbase sum\ttest sum\t<function");

    array_sort(&comparison->listed, compare_pairs);
    ARRAY_EACH(pair, &comparison->listed)
        add_function_rows(&table, comparison->report, pair);
    text_table_print(&table, "By function:", &comparison->report->text);
}

void compare_counters(const struct any_profile pair[2], const struct overlap_options *settings,
                      struct overlap_report *report)
{
    struct counter_overlap_sums comparison = {{&pair[BASE].instrprof, &pair[TEST].instrprof},
                                              settings,
                                              report,
                                              .sides_by_name =
                                                  xcalloc(report->keys->names.count, 1),
                                              .ranking.wanted = settings->top};

    for (enum pair_side side = BASE; side <= TEST; side++)
        survey_side(&comparison, side, pair[side].name);
    for (enum pair_side side = BASE; side <= TEST; side++)
        match_side(&comparison, side);
    print_figures(&comparison);
    print_standings(&comparison);
    ranking_print(&comparison.ranking, report->figures.items->metric, report);
    print_listed(&comparison);
    array_deinit(&comparison.listed);
    free(comparison.sides_by_name);
}
