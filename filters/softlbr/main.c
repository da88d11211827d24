/* softlbr: branch records without branch hardware. Now and then it stops a thread, runs its next
 * few microseconds on a copy of its state, and writes down the branches taken. */
#include "common/base/cli.h"
#include "filters/softlbr/record.h"

#include <limits.h>

#define DEFAULT_OVERHEAD 3

enum { SAMPLES_PER_PERCENT = 500 };

int main(int argc, char **argv)
{
    struct request request = {.overhead = DEFAULT_OVERHEAD, .max_samples = UINT64_MAX};
    bool check = false;
    const struct cli_option options[] = {
        {'g', "stacks", CLI_FLAG(&request.with_stacks), "record call stacks too"},
        {'p', "pid", CLI_NUMBER(&request.pid, "PID", 1, INT_MAX), "record a running process"},
        {'d', "duration", CLI_REAL(&request.duration, "SECONDS", 0.001, 1e9),
         "stop recording after this long"},
        {'n', "max-samples", CLI_NUMBER(&request.max_samples, "N", 1, 1e15),
         "stop recording after N samples"},
        {0, "overhead", CLI_REAL(&request.overhead, "PERCENT", 0.01, 90),
         "spend at most this share of the time (default 3)"},
        {'F', "frequency", CLI_NUMBER(&request.frequency, "N", 1, 1e7),
         "take about N samples a CPU second (default 500 a percent)"},
        {'q', "quiet", CLI_FLAG(&request.quiet), "print no summary"},
        {0, "check", CLI_FLAG(&check), "only find out whether recording is possible"},
        {0},
    };
    struct cli cli = {
        .name = "softlbr",
        .synopsis = "[OPTION...] -o FILE -- COMMAND...\n"
                    "[OPTION...] -o FILE -p PID\n"
                    "--check [-p PID]",
        .summary = "Record a program's branches into perf.data, without branch hardware.",
        .options = options,
        .features = CLI_OUTPUT | CLI_COMMAND,
    };

    cli_parse(&cli, argc, argv);
    if (cli.operand_count && (check || request.pid))
        fail_usage("%s takes no command", check ? "--check" : "-p");
    if (check) {
        check_recording(&request);
        return EXIT_SUCCESS;
    }
    if (!cli.operand_count && !request.pid)
        fail_usage("give a command to record, or -p PID");
    if (!cli.output)
        fail_usage("give a file to write with -o");
    request.command = cli.operand_count ? cli.operands : NULL;
    request.output = cli.output;
    if (!request.frequency)
        request.frequency = (uint64_t)(request.overhead * SAMPLES_PER_PERCENT);
    return record(&request);
}
