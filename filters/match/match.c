/* match: repairs a profile of older code for a new binary, and reports how stale it was.
 *
 *     1. profile_anchors and binary_anchors reduce both sides to anchors, kept in a function_map.
 *     2. renames finds the new names of missing functions.
 *     3. function_match maps each function's locations (location_map) and calls (call_sites).
 *     4. new_code estimates the counts of hot code that no old location maps to.
 *     5. staleness measures those matches for the report, and rewrite applies them.
 *
 * weights.h holds the numbers by which all of them decide. */
#include "common/base/cli.h"
#include "common/base/count.h"
#include "common/elf/search.h"
#include "filters/match/check.h"
#include "filters/match/missing_functions.h"
#include "filters/match/read_input.h"
#include "filters/match/renames.h"
#include "filters/match/report.h"
#include "filters/match/rewrite.h"
#include "filters/match/same_program.h"

/* In percent. Two builds of one source differ a little, as they are optimized differently. */
enum { CHECKED_MAX_STALE = 5 };

struct match_options {
    const char *binary, *old_binary, *report;
    bool tsv, check, only_profile, no_estimates;
    double max_stale, max_lost; /* In percent. */
};

static void write_report(const struct match_options *settings, const struct staleness *staleness,
                         bool probes)
{
    struct output output;

    output_open(&output, settings->report);
    if (settings->tsv)
        report_for_scripts(&output, staleness);
    else
        report_for_people(&output, staleness, probes);
    output_close(&output);
}

static void enforce_limit(const char *option, double limit, const char *state, uint64_t samples,
                          uint64_t all)
{
    double percent = 100 * count_share(samples, all);

    if (percent > limit)
        fail("%.3g%% of the samples are %s, more than %s %g allows; record a newer build", percent,
             state, option, limit);
}

static void judge(const struct match_options *settings, struct matcher *matcher,
                  const struct new_code *new_code, struct writer *writer)
{
    struct function_map *map = matcher->map;
    const struct binary *binary = map->new.binary;
    struct keys *keys = map->profile->keys;
    struct staleness staleness;

    staleness_init(&staleness, matcher);
    staleness.estimated = new_code_amount(new_code);
    require_same_program(map, &staleness);
    if (settings->report)
        write_report(settings, &staleness, map->location_kind.probes);
    if (100 * count_share(staleness.stale.samples, staleness.all.samples) > settings->max_stale) {
        struct name_check names = check_names(map);

        explain_suffixes(&names);
        if (100 * names.other_suffix > settings->max_stale)
            fail("%s: the profile does not fit it", binary->path);
    }
    enforce_limit("--max-stale", settings->max_stale, "stale", staleness.stale.samples,
                  staleness.all.samples);
    enforce_limit("--max-lost", settings->max_lost, "lost after matching", staleness.lost.samples,
                  staleness.all.samples);
    if (writer)
        writer_put_skipped(
            writer, keys,
            label_of(keys, text_of(binary->build_id ? binary->build_id : binary->path)), "counts",
            "that have no place in the new code", staleness.lost.samples);
    staleness_deinit(&staleness);
}

static void repair(const struct match_options *settings, const struct match_input *input,
                   struct writer *writer)
{
    struct function_map map;
    struct matcher matcher;
    struct new_code new_code = {0};
    struct profile repaired;

    function_map_init(&map, &input->profile, settings->binary, settings->old_binary, false);
    mark_foreign(&map);
    find_renames(&map);
    matcher_init(&matcher, &map);
    if (!settings->no_estimates)
        new_code_init(&new_code, &matcher);
    judge(settings, &matcher, &new_code, writer);
    profile_init(&repaired, input->profile.keys);
    rewrite_profile(&repaired, &matcher, &new_code);
    profile_write(&repaired, writer);
    write_sources(input, &map, writer);
    profile_deinit(&repaired);
    new_code_deinit(&new_code);
    matcher_deinit(&matcher);
    function_map_deinit(&map);
}

static void check_names_only(const struct match_options *settings, struct function_map *map)
{
    struct name_check names = check_names(map);

    if (100 * names.missing > settings->max_stale) {
        explain_suffixes(&names);
        fail("%s: %.3g%% of the samples are in functions that it lacks, more than --max-stale %g "
             "allows",
             settings->binary, 100 * names.missing, settings->max_stale);
    }
    remark("the profile's names fit %s; it has no pseudo-probes by which to check the rest",
           settings->binary);
}

static void check(const struct match_options *settings, const struct profile *profile)
{
    struct function_map map;
    struct matcher matcher;

    if (!profile->functions.count)
        fail("the input holds no sample profile to check");
    function_map_init(&map, profile, settings->binary, settings->old_binary, true);
    mark_foreign(&map);
    if (map.names_only) {
        check_names_only(settings, &map);
    } else {
        find_renames(&map);
        matcher_init(&matcher, &map);
        judge(settings, &matcher, &(struct new_code){0}, NULL);
        remark("the profile fits %s", settings->binary);
        matcher_deinit(&matcher);
    }
    function_map_deinit(&map);
}

static void check_usage(const struct match_options *settings, const char *output)
{
    if (!settings->binary)
        fail_usage("give the new binary with -b");
    if (settings->tsv && !settings->report)
        fail_usage("--tsv needs --report");
    if (settings->check && output)
        fail_usage("--check writes no profile, so it takes no -o");
    if (settings->report && !settings->check && is_same_output(settings->report, output))
        fail_usage("the report and the profile cannot go to the same place; give -o another file");
}

int main(int argc, char **argv)
{
    struct match_options settings = {.max_stale = -1, .max_lost = 100};
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRING(&settings.binary, "NEW_BINARY"), "a build of the new code"},
        DEBUG_PATH_OPTION,
        {0, "old", CLI_STRING(&settings.old_binary, "OLD_BINARY"),
         "the build that was recorded, for a closer match"},
        {0, "report", CLI_STRING(&settings.report, "FILE"), "write how stale the profile was"},
        {0, "tsv", CLI_FLAG(&settings.tsv), "write the report for scripts"},
        {0, "max-stale", CLI_REAL(&settings.max_stale, "PERCENT", 0, 100),
         "fail if more of the samples were stale"},
        {0, "max-lost", CLI_REAL(&settings.max_lost, "PERCENT", 0, 100),
         "fail if more of the samples are lost after matching"},
        {0, "no-estimates", CLI_FLAG(&settings.no_estimates),
         "give new and rewritten functions no counts"},
        {0, "check", CLI_FLAG(&settings.check),
         "write no profile, and fail if it does not fit the binary as it is"},
        {0, "only-profile", CLI_FLAG(&settings.only_profile),
         "leave out the records of binaries that were not symbolized"},
        {0},
    };
    struct cli cli = {
        .name = "match",
        .synopsis = "-b NEW_BINARY [--old OLD_BINARY] [--report FILE [--tsv]] "
                    "[--max-stale PERCENT] [--max-lost PERCENT] [--no-estimates] [--fragment] "
                    "[--only-profile] [-o FILE] [FILE...]\n"
                    "--check -b BINARY [--max-stale PERCENT] [--report FILE [--tsv]] [FILE...]",
        .summary = "Repair a profile of older code for a new binary.",
        .options = options,
        .features = CLI_FILTER};
    struct keys keys = {0};
    struct writer writer;
    struct match_input input;

    cli_parse(&cli, argc, argv);
    check_usage(&settings, cli.output);
    if (settings.max_stale < 0)
        settings.max_stale = settings.check ? CHECKED_MAX_STALE : 100;
    if (settings.check) {
        read_input(&input, &keys, &cli, NULL, false);
        check(&settings, &input.profile);
    } else {
        writer_open(&writer, cli.output);
        read_input(&input, &keys, &cli, &writer, settings.only_profile);
        repair(&settings, &input, &writer);
        writer_close(&writer);
    }
    match_input_deinit(&input);
    keys_deinit(&keys);
    return EXIT_SUCCESS;
}
