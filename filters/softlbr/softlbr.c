/* softlbr: branch records without branch hardware. Now and then it stops a thread, runs its next
 * few microseconds on a copy of its state, and writes down the branches taken. */
#include "common/base/cli.h"
#include "common/base/text.h"
#include "filters/softlbr/clock.h"
#include "filters/softlbr/record.h"

#include <limits.h>

#define DEFAULT_OVERHEAD 3

enum { SAMPLES_PER_PERCENT = 500, DEFAULT_MAX_MEGABYTES = 1000, MEGABYTE = 1000000 };

static void parse_pids(struct record_options *options, const cli_strings *words)
{
    uint64_t pid;

    ARRAY_EACH(word, words) {
        if (!text_to_decimal(text_of(*word), &pid) || pid < 1 || pid > INT_MAX)
            fail_usage("-p needs one process id, not '%s'; repeat -p for each", *word);
        array_push(&options->pids, (pid_t)pid);
    }
}

static void complete_options(struct record_options *options, const struct cli *cli,
                             uint64_t megabytes)
{
    if (!cli->operand_count && !options->pids.count && !options->cgroup)
        fail_usage("give a command to record, -p PID or --cgroup PATH");
    if (!cli->output)
        fail_usage("give a %s to write with -o", options->rotate > 0 ? "directory" : "file");
    if (options->rotate > 0 && strcmp(cli->output, "-") == 0)
        fail_usage("--rotate needs a directory after -o");
    if (megabytes && options->rotate == 0)
        fail_usage("--max-size needs --rotate");
    options->command = cli->operand_count ? cli->operands : NULL;
    options->output = cli->output;
    options->max_size = (megabytes ? megabytes : DEFAULT_MAX_MEGABYTES) * MEGABYTE;
    if (options->rotate > 0 && !options->keep_binaries)
        options->keep_binaries = options->output;
    if (!options->frequency)
        options->frequency = (uint64_t)(options->overhead * SAMPLES_PER_PERCENT);
}

int main(int argc, char **argv)
{
    struct record_options options = {
        .overhead = DEFAULT_OVERHEAD, .max_samples = UINT64_MAX, .seed = (uint64_t)now()};
    cli_strings pids = {0};
    uint64_t megabytes = 0;
    bool check = false;
    const struct cli_option table[] = {
        {'g', "stacks", CLI_FLAG(&options.with_stacks), "record call stacks too"},
        {'p', "pid", CLI_STRINGS(&pids, "PID"), "record a running process; may be repeated"},
        {0, "cgroup", CLI_STRING(&options.cgroup, "PATH"),
         "record whatever runs in a control group"},
        {'d', "duration", CLI_REAL(&options.duration, "SECONDS", 0.001, 1e9),
         "stop recording after this long"},
        {'n', "max-samples", CLI_NUMBER(&options.max_samples, "N", 1, 1e15),
         "stop recording after N samples"},
        {0, "rotate", CLI_REAL(&options.rotate, "SECONDS", 0.01, 1e9),
         "write one recording after another into the directory -o"},
        {0, "max-size", CLI_NUMBER(&megabytes, "MEGABYTES", 1, 1e9),
         "remove the oldest of those beyond this (default 1000)"},
        {0, "keep-binaries", CLI_STRING(&options.keep_binaries, "DIR"),
         "copy the sampled binaries there, by build-id"},
        {0, "overhead", CLI_REAL(&options.overhead, "PERCENT", 0.01, 90),
         "spend at most this share of the time (default 3)"},
        {'F', "frequency", CLI_NUMBER(&options.frequency, "N", 1, 1e7),
         "take about N samples a CPU second (default 500 a percent)"},
        {0, "seed", CLI_NUMBER(&options.seed, "N", 0, UINT32_MAX), "seed the random choices"},
        {'q', "quiet", CLI_FLAG(&options.quiet), "print no summary"},
        {0, "check", CLI_FLAG(&check), "only find out whether recording is possible"},
        {0},
    };
    struct cli cli = {
        .name = "softlbr",
        .synopsis = "[OPTION...] -o FILE -- COMMAND...\n"
                    "[OPTION...] -o FILE [-p PID]... [--cgroup PATH]\n"
                    "--check [-p PID]...",
        .summary = "Record a program's branches into perf.data, without branch hardware.",
        .options = table,
        .features = CLI_OUTPUT | CLI_COMMAND,
    };

    cli_parse(&cli, argc, argv);
    parse_pids(&options, &pids);
    array_deinit(&pids);
    if (cli.operand_count && (check || options.pids.count || options.cgroup))
        fail_usage("%s takes no command", check ? "--check" : options.cgroup ? "--cgroup" : "-p");
    if (!check) {
        complete_options(&options, &cli, megabytes);
        record(&options);
    }
    check_recording(&options);
    array_deinit(&options.pids);
}
