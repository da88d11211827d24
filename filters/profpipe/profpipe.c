/* profpipe: picks the stages for recordings, or for a command to record, and runs them. */
#include "common/base/input.h"
#include "common/base/output.h"
#include "common/format/gcc.h"
#include "filters/profpipe/plan.h"
#include "filters/profpipe/recorder.h"

#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct settings {
    struct conversion conversion;
    int recorder;
    const char *keep;
    bool dry_run, ignore_status;
};

static void print_plan(const command *recording, const struct pipeline *pipeline)
{
    struct output output;

    output_open(&output, NULL);
    if (recording) {
        command_spell(&output.buffer, recording);
        buffer_add_string(&output.buffer, " &&\n");
    }
    pipeline_spell(&output.buffer, pipeline);
    buffer_add_char(&output.buffer, '\n');
    output_close(&output);
}

static int convert(const struct settings *settings, unsigned content, const command *recording)
{
    struct pipeline pipeline = plan_pipeline(&settings->conversion, content);
    int status = EXIT_SUCCESS;

    if (settings->dry_run)
        print_plan(recording, &pipeline);
    else
        status = pipeline_run(&pipeline);
    pipeline_deinit(&pipeline);
    return status;
}

/* Ctrl-C is how one ends the recording of a server, so we outlive it. */
static int run_through_interrupt(command *recording)
{
    pid_t child = command_start(recording, (struct redirection){-1, -1, -1});
    struct sigaction before;

    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    int status = command_wait(child);
    sigaction(SIGINT, &before, NULL);
    return status;
}

static bool has_changed(const char *path, const struct stat *before)
{
    struct stat now;

    return stat(path, &now) == 0 &&
           (now.st_ino != before->st_ino || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

static bool record(command *recording, const char *path, bool ignore_status)
{
    struct stat before = {0};

    stat(path, &before);
    int status = run_through_interrupt(recording);
    /* The status may be the recorder's own, and --keep may name an earlier recording. */
    if (!has_changed(path, &before)) {
        remark("nothing was recorded, so no profile was written");
        return false;
    }
    int ending = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (!ending || ending == 128 + SIGINT || ignore_status)
        return true;
    char *how = describe_status(status);
    remark("the recorded command %s, so no profile was written; if that is its normal end, give "
           "--ignore-status",
           how);
    free(how);
    return false;
}

/* Finds out before a long recording rather than after it. */
static void check_paths(const struct conversion *conversion)
{
    struct stat status;
    struct output trial;

    ARRAY_EACH(binary, &conversion->binaries)
        if (access(*binary, R_OK) != 0)
            fail_errno("%s", *binary);
    if (stat(conversion->output, &status) == 0 && S_ISFIFO(status.st_mode))
        return;
    output_open(&trial, conversion->output);
    output_abandon(&trial);
}

/* In a directory of its own, because perf sets an existing file aside. The caller frees it. */
static char *make_recording_path(void)
{
    char *directory = scratch_template();

    if (!mkdtemp(directory))
        fail_errno("cannot make the directory %s (set TMPDIR)", directory);
    char *path = xasprintf("%s/perf.data", directory);
    free(directory);
    return path;
}

static void remove_recording(char *path)
{
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
}

static int record_and_convert(struct settings *settings, char *const *program)
{
    bool stacks = conversion_uses_stacks(&settings->conversion);
    bool temporary = !settings->keep && !settings->dry_run;

    if (!settings->dry_run)
        check_paths(&settings->conversion);
    enum recorder recorder = recorder_choose(settings->recorder);
    char *path =
        temporary ? make_recording_path() : xstrdup(settings->keep ? settings->keep : "perf.data");
    command recording = recorder_command(recorder, stacks, path, program);
    int status = EXIT_FAILURE;

    settings->conversion.recordings = &path;
    settings->conversion.recording_count = 1;
    if (settings->dry_run || record(&recording, path, settings->ignore_status))
        status = convert(settings, recorder_content(recorder, stacks), &recording);
    settings->conversion.recordings = NULL;
    if (temporary && status && access(path, F_OK) == 0)
        remark("the recording is kept as %s", path);
    else if (temporary)
        remove_recording(path);
    command_deinit(&recording);
    free(path);
    return status;
}

static void refuse_to_replace(const char *input, const char *output, const char *keep)
{
    if ((output && is_same_file(output, input)) || (keep && is_same_file(keep, input)))
        fail_usage("writing %s would replace an input; choose another name", input);
}

static void check_usage(const struct cli *cli, const struct settings *settings)
{
    bool records = cli->operands_after_dashes > 0;

    if (!cli->operand_count)
        fail_usage("give recordings, or -- and a command to record");
    if (records && cli->operands_after_dashes < cli->operand_count)
        fail_usage("give recordings or a command to record, not both");
    if (records && !cli->output)
        fail_usage("give -o FILE, since the command has standard output");
    if (!records && (settings->recorder || settings->keep || settings->ignore_status))
        fail_usage("--recorder, --keep and --ignore-status need a command to record, after --");
    if (settings->keep && is_same_output(settings->keep, cli->output))
        fail_usage("--keep and -o name the same file");
    for (size_t i = 0; i < cli->operand_count; i++)
        refuse_to_replace(cli->operands[i], cli->output, settings->keep);
    ARRAY_EACH(binary, &settings->conversion.binaries)
        refuse_to_replace(*binary, cli->output, settings->keep);
}

/* emit would refuse these only after the command has been recorded. */
static void check_format(const struct conversion *conversion)
{
    struct text format = text_of(conversion->format ? conversion->format : "extbinary");

    if (conversion->gcc_release && !text_is(format, "gcc"))
        fail_usage("--gcc-version needs -f gcc");
    if ((conversion->md5 || conversion->compress) && !text_is(format, "extbinary"))
        fail_usage("--%s needs -f extbinary", conversion->md5 ? "md5" : "compress");
}

static uint64_t usable_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
}

int main(int argc, char **argv)
{
    static const char *const formats[] = {"extbinary", "text", "gcc", NULL};
    struct settings settings = {.conversion.jobs = usable_cores()};
    struct conversion *conversion = &settings.conversion;
    int format = -1;
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRINGS(&conversion->binaries, "BINARY"),
         "profile this binary; repeat it, or leave it out for all that were sampled"},
        {0, "debug-path", CLI_STRINGS(&conversion->debug_paths, "PATH"),
         "a debug file, or a directory in which to seek them; repeats"},
        {'f', "format", CLI_CHOICE(&format, "FORMAT", formats),
         "extbinary (the default), text or gcc"},
        {0, "gcc-version", CLI_NUMBER(&conversion->gcc_release, "N", GCC_OLDEST, 99),
         "the major version of the GCC that will read the file (default 12)"},
        {0, "md5", CLI_FLAG(&conversion->md5), "write names as MD5 hashes"},
        {0, "compress", CLI_FLAG(&conversion->compress), "compress the profile"},
        {0, "no-stacks", CLI_FLAG(&conversion->no_stacks), "make a profile without contexts"},
        {'j', "jobs", CLI_NUMBER(&conversion->jobs, "N", 1, 256),
         "read N recordings at a time (default: one for each core)"},
        {0, "recorder", CLI_CHOICE(&settings.recorder, "NAME", recorder_names),
         "auto (the default), hardware, softlbr or timer"},
        {0, "keep", CLI_STRING(&settings.keep, "FILE"), "keep the command's recording as FILE"},
        {0, "ignore-status", CLI_FLAG(&settings.ignore_status),
         "write the profile even if the command fails"},
        {'n', "dry-run", CLI_FLAG(&settings.dry_run), "print the pipeline instead of running it"},
        {0},
    };
    struct cli cli = {.name = "profpipe",
                      .synopsis = "[-b BINARY]... [-f FORMAT] [OPTION...] -o FILE RECORDING...\n"
                                  "[-b BINARY]... [-f FORMAT] [OPTION...] -o FILE -- COMMAND...",
                      .summary = "Turn perf recordings, or a run of a command, into a profile for "
                                 "clang or GCC.",
                      .options = options,
                      .features = CLI_OUTPUT};
    int status;

    cli_parse(&cli, argc, argv);
    conversion->format = format < 0 ? NULL : formats[format];
    check_usage(&cli, &settings);
    check_format(conversion);
    /* If our parent ignores it, the stages' statuses would be lost. */
    signal(SIGCHLD, SIG_DFL);
    conversion->output = cli.output;
    conversion->recordings = cli.operands;
    conversion->recording_count = cli.operand_count;
    if (cli.operands_after_dashes)
        status = record_and_convert(&settings, cli.operands);
    else
        status = convert(&settings, find_content(conversion), NULL);
    array_deinit(&conversion->binaries);
    array_deinit(&conversion->debug_paths);
    return status;
}
