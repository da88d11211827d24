/* supplement: keeps an instrumentation profile from calling cold what samples show to be in use. */
#include "common/base/cli.h"
#include "common/format/any_profile.h"
#include "common/instrprof/records.h"
#include "filters/supplement/report.h"

static void check_kinds(const struct any_profile pair[2])
{
    if (!pair[0].is_instrumented)
        fail("%s: this is a sample profile, but the first operand must be an instrumentation "
             "profile%s",
             pair[0].name, pair[1].is_instrumented ? "; swap the two" : "");
    if (pair[1].is_instrumented)
        fail("%s: this is an instrumentation profile, but the second operand must be a sample "
             "profile; to merge two of this kind, use aggregate",
             pair[1].name);
}

static void remark_if_marks_are_misread(const struct any_profile *counted)
{
    if (counted->instrprof.flags & INSTRPROF_FRONT_END)
        ARRAY_EACH(function, &counted->instrprof.functions)
            if (function->mark) {
                remark("%s: in a profile from -fprofile-instr-generate, clang takes a mark for a "
                       "huge entry count; instrument with -fprofile-generate instead",
                       counted->name);
                return;
            }
}

static void supplement(const struct cli *cli, struct supplement_thresholds *thresholds,
                       const char *report_path)
{
    struct any_profile pair[2];
    struct keys keys = {0};
    struct writer writer;
    struct output report;

    writer_open(&writer, cli->output);
    if (report_path)
        output_open(&report, report_path);
    any_profile_load_pair(pair, &keys, cli->operands, cli->fragment, &writer);
    check_kinds(pair);
    struct changes changes = supplement_profile(&pair[0].instrprof, &pair[1].samples, thresholds);
    instrprof_sort(&pair[0].instrprof);
    instrprof_write(&pair[0].instrprof, &writer);
    if (report_path) {
        report_fully(&changes, thresholds, &report);
        output_close(&report);
    }
    writer_close(&writer);
    report_briefly(&changes, thresholds, &keys);
    remark_if_marks_are_misread(&pair[0]);
    array_deinit(&changes.list);
    any_profile_deinit(&pair[0]);
    any_profile_deinit(&pair[1]);
    keys_deinit(&keys);
}

int main(int argc, char **argv)
{
    struct supplement_thresholds thresholds = {.min_counters = 10, .zero_share = 0.7};
    const char *report_path = NULL;
    const struct cli_option options[] = {
        {0, "instr-cold", CLI_NUMBER(&thresholds.instrprof_cold, "N", 1, UINT64_MAX),
         "a function whose counters are at most N is cold"},
        {0, "instr-hot", CLI_NUMBER(&thresholds.instrprof_hot, "N", 1, UINT64_MAX),
         "a counter of at least N is hot"},
        {0, "sample-cold", CLI_NUMBER(&thresholds.sample_cold, "N", 1, UINT64_MAX),
         "leave functions with a sample count below N alone"},
        {0, "sample-hot", CLI_NUMBER(&thresholds.sample_hot, "N", 1, UINT64_MAX),
         "a function with a sample count of at least N is hot"},
        {0, "min-counters", CLI_NUMBER(&thresholds.min_counters, "N", 0, UINT64_MAX),
         "leave functions with fewer counters alone (default 10)"},
        {0, "zero-share", CLI_REAL(&thresholds.zero_share, "FRACTION", 0, 1),
         "mark rather than scale if more of the counters are zero (default 0.7)"},
        {0, "report", CLI_STRING(&report_path, "FILE"), "list every decision in FILE"},
        {0},
    };
    struct cli cli = {
        .name = "supplement",
        .synopsis = "[--instr-cold N] [--instr-hot N] [--sample-cold N] [--sample-hot N] "
                    "[--min-counters N] [--zero-share FRACTION] [--report FILE] [--fragment] "
                    "[-o FILE] INSTRUMENTED SAMPLED",
        .summary = "Raise the functions that a training run missed but samples show to be in use.",
        .options = options,
        .features = CLI_FILTER};

    cli_parse(&cli, argc, argv);
    if (cli.operand_count != 2)
        fail_usage("expected two profiles, INSTRUMENTED and SAMPLED, but found %zu",
                   cli.operand_count);
    if (report_path && is_same_output(report_path, cli.output))
        fail_usage("the report and the profile need different files");
    supplement(&cli, &thresholds, report_path);
    return EXIT_SUCCESS;
}
