/* match: repairs a profile of older code for a new binary, and reports how stale it was.
 *
 *     Anchors   anchors, catalogue (of a binary) and sampled (of the profile) make outlines.
 *     Matching  renames pairs functions; placement and calls pair their locations; rewrite applies
 *               the resulting pairings to the profile.
 *     Counting  staleness measures the same pairings for the report. */
#include "common/base/cli.h"
#include "common/base/count.h"
#include "common/elf/search.h"
#include "filters/match/absences.h"
#include "filters/match/intake.h"
#include "filters/match/kinship.h"
#include "filters/match/renames.h"
#include "filters/match/report.h"
#include "filters/match/rewrite.h"

struct settings {
    const char *binary, *old_binary, *report;
    bool tsv;
    double max_stale, max_lost; /* In percent. */
};

static void write_report(const struct settings *settings, const struct staleness *staleness,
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

static void judge(const struct settings *settings, struct pairings *pairings, struct writer *writer)
{
    struct roster *roster = pairings->roster;
    const struct binary *binary = roster->new.binary;
    struct keys *keys = roster->profile->keys;
    struct staleness staleness;

    staleness_init(&staleness, pairings);
    require_kinship(roster, &staleness);
    if (settings->report)
        write_report(settings, &staleness, roster->notation.probes);
    enforce_limit("--max-stale", settings->max_stale, "stale", staleness.stale.samples,
                  staleness.all.samples);
    enforce_limit("--max-lost", settings->max_lost, "lost after matching", staleness.lost.samples,
                  staleness.all.samples);
    writer_put_skipped(writer, keys,
                       label_of(keys, text_of(binary->build_id ? binary->build_id : binary->path)),
                       "counts", "that have no place in the new code", staleness.lost.samples);
    staleness_deinit(&staleness);
}

static void repair(const struct settings *settings, const struct intake *intake,
                   struct writer *writer)
{
    struct roster roster;
    struct pairings pairings;
    struct profile repaired;

    roster_init(&roster, &intake->profile, settings->binary, settings->old_binary);
    mark_foreign(&roster);
    find_renames(&roster);
    pairings_init(&pairings, &roster);
    judge(settings, &pairings, writer);
    profile_init(&repaired, intake->profile.keys);
    rewrite_profile(&repaired, &pairings);
    profile_write(&repaired, writer);
    intake_write_sources(intake, &roster, writer);
    profile_deinit(&repaired);
    pairings_deinit(&pairings);
    roster_deinit(&roster);
}

static void check_usage(const struct settings *settings, const char *output)
{
    if (!settings->binary)
        fail_usage("give the new binary with -b");
    if (settings->tsv && !settings->report)
        fail_usage("--tsv needs --report");
    if (settings->report && is_same_output(settings->report, output))
        fail_usage("the report and the profile cannot go to the same place; give -o another file");
}

int main(int argc, char **argv)
{
    struct settings settings = {.max_stale = 100, .max_lost = 100};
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
        {0},
    };
    struct cli cli = {.name = "match",
                      .synopsis = "-b NEW_BINARY [--old OLD_BINARY] [--report FILE [--tsv]] "
                                  "[--max-stale PERCENT] [--max-lost PERCENT] [--fragment] "
                                  "[-o FILE] [FILE...]",
                      .summary = "Repair a profile of older code for a new binary.",
                      .options = options,
                      .features = CLI_FILTER};
    struct keys keys = {0};
    struct reader reader;
    struct writer writer;
    struct intake intake;

    cli_parse(&cli, argc, argv);
    check_usage(&settings, cli.output);
    reader_open(&reader, &keys, cli.operands, cli.operand_count, cli.fragment);
    writer_open(&writer, cli.output);
    intake_init(&intake, &keys, &reader, &writer);
    repair(&settings, &intake, &writer);
    writer_close(&writer);
    intake_deinit(&intake);
    reader_close(&reader);
    keys_deinit(&keys);
    return EXIT_SUCCESS;
}
