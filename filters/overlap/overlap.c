/* overlap: how alike two profiles are, and where they differ. */
#include "common/profile/flatten.h"
#include "filters/overlap/compare.h"
#include "filters/overlap/thresholds.h"

typedef ARRAY(struct threshold) threshold_array;

static void flatten_in_place(struct profile *profile)
{
    struct profile flat;

    profile_init(&flat, profile->keys);
    profile_flatten(&flat, profile);
    profile_deinit(profile);
    *profile = flat;
}

static void check_settings_apply(const struct any_profile pair[2],
                                 const struct overlap_options *settings)
{
    bool any_instrumented = pair[BASE].is_instrumented || pair[TEST].is_instrumented;

    if (settings->similar_below > 0 && any_instrumented)
        fail("--similarity-cutoff needs two sample profiles; use --function or --value-cutoff");
    if (settings->selection == INSTRPROF_PLAIN_ONLY)
        return;
    for (enum pair_side side = BASE; side <= TEST; side++)
        if ((pair[side].is_instrumented || !any_instrumented) &&
            !(pair[side].instrprof.flags & INSTRPROF_CONTEXT_SENSITIVE))
            fail("%s: --cs needs an instrumentation profile from -fcs-profile-generate",
                 pair[side].name);
}

static void compare(struct any_profile pair[2], const struct overlap_options *settings,
                    struct overlap_report *report)
{
    unsigned unlike_samples = pair[BASE].samples.flags ^ pair[TEST].samples.flags;
    unsigned unlike_counters = pair[BASE].instrprof.flags ^ pair[TEST].instrprof.flags;

    check_settings_apply(pair, settings);
    if (pair[BASE].is_instrumented != pair[TEST].is_instrumented) {
        compare_functions(pair, settings, report);
    } else if (pair[BASE].is_instrumented) {
        if (unlike_counters & INSTRPROF_LAYOUT)
            remark("the two programs were instrumented with different options, so their counters "
                   "may not correspond");
        compare_counters(pair, settings, report);
    } else if (unlike_samples & PROFILE_PROBES) {
        remark("one profile counts probes and the other lines, so only functions are compared");
        compare_functions(pair, settings, report);
    } else {
        if (unlike_samples & PROFILE_CONTEXTS) {
            remark("only one profile has contexts, so both are flattened first");
            flatten_in_place(&pair[BASE].samples);
            flatten_in_place(&pair[TEST].samples);
        }
        compare_samples(pair, settings, report);
    }
}

static void write_report(const struct overlap_report *report, bool tsv, struct output *output)
{
    struct text rest = buffer_text(tsv ? &report->function_figures : &report->text);

    if (tsv)
        ARRAY_EACH(figure, &report->figures) {
            buffer_add_string(&output->buffer, figure->metric);
            add_fraction(&output->buffer, figure->value);
        }
    output_write(output, rest.data, rest.size);
}

/* Returns whether every threshold is met. */
static bool overlap(const struct cli *cli, const struct overlap_options *settings, bool tsv,
                    const threshold_array *thresholds)
{
    struct keys keys = {0};
    struct overlap_report report = {.keys = &keys};
    struct any_profile pair[2];
    struct output output;
    bool all_met = true;

    output_open(&output, cli->output);
    any_profile_load_pair(pair, &keys, cli->operands, cli->fragment, NULL);
    compare(pair, settings, &report);
    write_report(&report, tsv, &output);
    output_close(&output);
    if (settings->patterns.count && !report.function_figures.size)
        remark("no function's name fits --function");
    ARRAY_EACH(threshold, thresholds)
        all_met &= threshold_is_met(*threshold, &report);
    report_deinit(&report);
    any_profile_deinit(&pair[BASE]);
    any_profile_deinit(&pair[TEST]);
    keys_deinit(&keys);
    return all_met;
}

int main(int argc, char **argv)
{
    struct overlap_options settings = {.top = 10, .value_cutoff = UINT64_MAX};
    cli_strings threshold_arguments = {0};
    threshold_array thresholds = {0};
    bool tsv = false, context_sensitive = false;
    const struct cli_option options[] = {
        {0, "tsv", CLI_FLAG(&tsv), "write lines of a metric, a tab and a fraction"},
        {0, "threshold", CLI_STRINGS(&threshold_arguments, "[METRIC=]FRACTION"),
         "exit with status 1 if the metric (default edge or shape) is lower; may be repeated"},
        {0, "top", CLI_NUMBER(&settings.top, "N", 0, UINT32_MAX),
         "show the N functions that differ most (default 10)"},
        {0, "function", CLI_STRINGS(&settings.patterns, "PATTERN"),
         "list functions whose name holds this text or fits these wildcards; may be repeated"},
        {0, "value-cutoff", CLI_NUMBER(&settings.value_cutoff, "N", 0, UINT64_MAX),
         "list functions with a count of at least N in TEST"},
        {0, "similarity-cutoff", CLI_REAL(&settings.similar_below, "FRACTION", 0, 1),
         "list sampled functions whose similarity is lower"},
        {0, "unmatched", CLI_FLAG(&settings.unmatched),
         "list functions that are mismatched, marked or in only one profile"},
        {0, "cs", CLI_FLAG(&context_sensitive), "compare the context-sensitive counters"},
        {0},
    };
    struct cli cli = {.name = "overlap",
                      .synopsis =
                          "[--tsv] [--threshold [METRIC=]FRACTION] [--top N] [--function PATTERN] "
                          "[--value-cutoff N] [--similarity-cutoff FRACTION] [--unmatched] [--cs] "
                          "[--fragment] [-o FILE] BASE TEST",
                      .summary = "Report how alike two profiles are, and where they differ.",
                      .options = options,
                      .features = CLI_FILTER};

    cli_parse(&cli, argc, argv);
    if (cli.operand_count != 2)
        fail_usage("expected two profiles, BASE and TEST, but found %zu", cli.operand_count);
    ARRAY_EACH(argument, &threshold_arguments)
        array_push(&thresholds, threshold_parse(*argument));
    settings.selection =
        context_sensitive ? INSTRPROF_CONTEXT_SENSITIVE_ONLY : INSTRPROF_PLAIN_ONLY;
    bool all_met = overlap(&cli, &settings, tsv, &thresholds);
    array_deinit(&thresholds);
    array_deinit(&threshold_arguments);
    array_deinit(&settings.patterns);
    return all_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
