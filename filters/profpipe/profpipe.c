/* profpipe: picks the stages for recordings, streams or a program to record, and runs them. */
#include "common/base/input.h"
#include "common/base/output.h"
#include "common/elf/search.h"
#include "common/format/gcc.h"
#include "filters/profpipe/compiler_flags.h"
#include "filters/profpipe/plan.h"
#include "filters/profpipe/recorder.h"

#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

struct driver_options {
    struct plan_options plan;
    struct record_request record;
    const char *keep, *compiler;
    bool dry_run, list_builds;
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

static void print_builds(const struct build_list *list, const char *path)
{
    struct output output;

    output_open(&output, path);
    ARRAY_EACH(build, &list->builds)
        ARRAY_EACH(key, &build->keys)
            output_printf(&output, "%s\t%s\n", (*key)->text, build->path);
    output_close(&output);
}

static bool has_profile(const struct input_files *inputs)
{
    ARRAY_EACH(file, &inputs->files)
        if (file->content & CONTENT_PROFILE)
            return true;
    return false;
}

/* The inputs have been surveyed. `recording` is the command that makes them, or NULL. */
static int convert(const struct driver_options *options, const struct input_files *inputs,
                   const command *recording)
{
    const struct plan_options *plan = &options->plan;
    struct build_list builds = {0};
    struct pipeline pipeline = {0};
    int status = EXIT_SUCCESS;

    ARRAY_EACH(store, &inputs->stores)
        array_push(&debug_paths, *store);
    if (plan->new_binary)
        build_list_init(&builds, inputs, plan->new_binary, &plan->binaries);
    if (options->list_builds) {
        print_builds(&builds, plan->output);
    } else {
        if (plan->new_binary && plan->format != OUTPUT_ADDRESSES)
            build_list_report(&builds, plan->new_binary, has_profile(inputs));
        pipeline = plan_pipeline(plan, inputs, &builds);
        if (options->dry_run)
            print_plan(recording, &pipeline);
        else
            status = pipeline_run(&pipeline, plan->jobs);
    }
    pipeline_deinit(&pipeline);
    build_list_deinit(&builds);
    return status;
}

static void refuse_to_replace(const char *input, const struct driver_options *options)
{
    const char *output = options->plan.output, *keep = options->keep;

    if ((output && is_same_file(output, input)) || (keep && is_same_file(keep, input)))
        fail_usage("writing %s would replace an input; choose another name", input);
}

static int convert_files(const struct driver_options *options, char *const *paths, size_t count)
{
    bool with_binaries = options->plan.new_binary;
    enum pipe_policy policy = with_binaries ? PIPES_COPY_ALL : PIPES_COPY_IF_STREAMS;
    struct input_files inputs = {0};

    for (size_t i = 0; i < count; i++)
        input_files_add(&inputs, paths[i], options->dry_run ? PIPES_UNTOUCHED : policy);
    ARRAY_EACH(file, &inputs.files) {
        refuse_to_replace(file->path, options);
        if (file->is_pipe && with_binaries)
            fail_usage("with --for, --dry-run must read its inputs, so %s cannot be a pipe",
                       file->path);
    }
    input_files_survey(&inputs, plan_uses_stacks(&options->plan), with_binaries);
    int status = convert(options, &inputs, NULL);
    input_files_deinit(&inputs);
    return status;
}

static int convert_recording(const struct driver_options *options, char *path,
                             const command *recording)
{
    struct input_files inputs = {0};

    if (options->plan.new_binary)
        return convert_files(options, &path, 1);
    array_push(&inputs.files,
               (struct input_file){xstrdup(path), .content = recorder_content(&options->record)});
    int status = convert(options, &inputs, recording);
    input_files_deinit(&inputs);
    return status;
}

/* Finds out before a long recording rather than after it. */
static void check_paths(const struct plan_options *plan)
{
    struct stat status;
    struct output trial;

    ARRAY_EACH(binary, &plan->binaries)
        if (access(*binary, R_OK) != 0)
            fail_errno("%s", *binary);
    if (plan->new_binary && access(plan->new_binary, R_OK) != 0)
        fail_errno("%s", plan->new_binary);
    if (stat(plan->output, &status) == 0 && S_ISFIFO(status.st_mode))
        return;
    output_open(&trial, plan->output);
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

static int record_and_convert(struct driver_options *options)
{
    bool temporary = !options->keep && !options->dry_run;

    if (!options->dry_run)
        check_paths(&options->plan);
    options->record.stacks = plan_uses_stacks(&options->plan);
    recorder_choose(&options->record);
    char *path =
        temporary ? make_recording_path() : xstrdup(options->keep ? options->keep : "perf.data");
    command recording = recorder_command(&options->record, path);
    int status = EXIT_FAILURE;

    options->keep = NULL; /* From here on it is an input. */
    if (options->dry_run || recorder_run(&options->record, &recording, path))
        status = convert_recording(options, path, &recording);
    if (temporary && status && access(path, F_OK) == 0)
        remark("the recording is kept as %s", path);
    else if (temporary)
        remove_recording(path);
    command_deinit(&recording);
    free(path);
    return status;
}

static void check_recording_usage(const struct cli *cli, const struct driver_options *options)
{
    const struct record_request *record = &options->record;
    uint64_t pid;

    if (cli->operands_after_dashes < cli->operand_count || (record->program && record->pids.count))
        fail_usage("give only one of recordings, -p and a command to record");
    if (!cli->output)
        fail_usage("give -o FILE, since the recorded program has standard output");
    if (options->keep && is_same_output(options->keep, cli->output))
        fail_usage("--keep and -o name the same file");
    if (options->plan.new_binary && options->dry_run)
        fail_usage("with --for, the stages depend on the recording; record first, with --keep");
    if (record->event && record->recorder > RECORDER_HARDWARE)
        fail_usage("--event needs --recorder hardware");
    ARRAY_EACH(each, &record->pids)
        if (!text_to_decimal(text_of(*each), &pid) || !pid)
            fail_usage("-p takes a process id, not '%s'; repeat it for several", *each);
    for (size_t i = 0; i < cli->operand_count; i++)
        refuse_to_replace(cli->operands[i], options);
}

static void check_usage(const struct cli *cli, const struct driver_options *options)
{
    const struct record_request *record = &options->record;

    if (record->program || record->pids.count)
        check_recording_usage(cli, options);
    else if (!cli->operand_count)
        fail_usage("give recordings, -p, or -- and a command to record");
    else if (record->recorder || options->keep || record->ignore_status || record->seconds ||
             record->overhead || record->event)
        fail_usage("--recorder, --event, --keep, --ignore-status, --overhead and -d need -p, or a "
                   "command to record after --");
    if (options->list_builds && !options->plan.new_binary)
        fail_usage("--list-builds needs --for");
    ARRAY_EACH(binary, &options->plan.binaries)
        refuse_to_replace(*binary, options);
    if (options->plan.new_binary)
        refuse_to_replace(options->plan.new_binary, options);
}

/* The last stage would refuse these only after the command has been recorded. */
static void check_format(const struct plan_options *plan)
{
    if (plan->gcc_release && plan->format != OUTPUT_GCC)
        fail_usage("--gcc-version needs -f gcc");
    if ((plan->md5 || plan->compress) && plan->format > OUTPUT_EXTBINARY)
        fail_usage("--%s needs -f extbinary", plan->md5 ? "md5" : "compress");
    if (plan->symbol_order && plan->format != OUTPUT_CLUSTERS)
        fail_usage("--symbol-order needs -f clusters");
    if (plan->format >= OUTPUT_BOLT && plan->new_binary)
        fail_usage("a layout is for the very binary that was recorded; for a newer one, see "
                   "--renames in layout(1)");
    if (plan->format >= OUTPUT_BOLT && plan->binaries.count != 1)
        fail_usage("-f %s needs exactly one -b", output_format_names[plan->format]);
}

static uint64_t usable_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
}

static void parse_options(struct cli *cli, struct driver_options *options, int argc, char **argv)
{
    struct plan_options *plan = &options->plan;
    struct record_request *record = &options->record;
    const struct cli_option table[] = {
        {'b', "binary", CLI_STRINGS(&plan->binaries, "BINARY"),
         "a binary that was recorded; repeat it, or leave it out for all that were sampled"},
        {0, "for", CLI_STRING(&plan->new_binary, "NEW_BINARY"),
         "match the samples of all its builds to this one"},
        {0, "list-builds", CLI_FLAG(&options->list_builds),
         "only print the builds that --for finds"},
        DEBUG_PATH_OPTION,
        {'f', "format", CLI_CHOICE(&plan->format, "FORMAT", output_format_names),
         "extbinary (the default), text, gcc, stream, addresses, or one of layout's"},
        {0, "gcc-version", CLI_NUMBER(&plan->gcc_release, "N", GCC_OLDEST, GCC_NEWEST_POSSIBLE),
         "the major version of the GCC that will read the file"},
        {0, "md5", CLI_FLAG(&plan->md5), "write names as MD5 hashes"},
        {0, "compress", CLI_FLAG(&plan->compress), "compress the profile"},
        {0, "symbol-order", CLI_STRING(&plan->symbol_order, "FILE"),
         "with -f clusters, write the linker's order to FILE"},
        {0, "no-stacks", CLI_FLAG(&plan->no_stacks), "make a profile without contexts"},
        {'j', "jobs", CLI_NUMBER(&plan->jobs, "N", 1, 256),
         "read N inputs at a time (default: one for each core)"},
        {'p', "pid", CLI_STRINGS(&record->pids, "PID"), "record a running process; repeats"},
        {'d', "duration", CLI_REAL(&record->seconds, "SECONDS", 0.001, 1e9),
         "stop recording after this long"},
        {0, "overhead", CLI_REAL(&record->overhead, "PERCENT", 0.01, 100),
         "spend about this share of the time on recording (default 3)"},
        {0, "recorder", CLI_CHOICE(&record->recorder, "NAME", recorder_names),
         "auto (the default), hardware, softlbr or timer"},
        {0, "event", CLI_STRING(&record->event, "EVENT"),
         "perf's event for taken branches, if not this processor's usual one"},
        {0, "keep", CLI_STRING(&options->keep, "FILE"), "keep the recording as FILE"},
        {0, "ignore-status", CLI_FLAG(&record->ignore_status),
         "write the profile even if the command fails"},
        {0, "flags", CLI_STRING(&options->compiler, "COMPILER"),
         "only print the flags for a profiled build and a final one"},
        {0, "filters", CLI_STRING(&filter_directory, "DIRECTORY"),
         "where the stages are (default: beside this program)"},
        {'n', "dry-run", CLI_FLAG(&options->dry_run), "print the pipeline instead of running it"},
        {0},
    };

    *cli = (struct cli){.name = "profpipe",
                        .synopsis = "[-b BINARY]... [-f FORMAT] [OPTION...] -o FILE INPUT...\n"
                                    "--for NEW_BINARY [-f FORMAT] [OPTION...] -o FILE INPUT...\n"
                                    "[OPTION...] -o FILE -- COMMAND...\n"
                                    "[OPTION...] -o FILE -p PID [-d SECONDS]\n"
                                    "--flags COMPILER [PROFILE]",
                        .summary = "Turn recordings, streams or a running program into a profile "
                                   "for clang, GCC or rustc.",
                        .options = table,
                        .features = CLI_OUTPUT};
    cli_parse(cli, argc, argv);
    cli->options = NULL;
    plan->output = cli->output;
    record->program = cli->operands_after_dashes ? cli->operands : NULL;
}

int main(int argc, char **argv)
{
    struct driver_options options = {.plan = {.format = OUTPUT_DEFAULT, .jobs = usable_cores()}};
    struct cli cli;
    int status = EXIT_SUCCESS;

    parse_options(&cli, &options, argc, argv);
    /* If our parent ignores it, the stages' statuses would be lost. */
    signal(SIGCHLD, SIG_DFL);
    if (options.compiler) {
        if (cli.operand_count > 1 || cli.output)
            fail_usage("--flags takes no -o, and at most one operand: the profile's path");
        print_compiler_flags(options.compiler, cli.operands[0] ? cli.operands[0] : "app.prof");
    } else {
        check_usage(&cli, &options);
        check_format(&options.plan);
        status = options.record.program || options.record.pids.count
                     ? record_and_convert(&options)
                     : convert_files(&options, cli.operands, cli.operand_count);
    }
    array_deinit(&options.plan.binaries);
    array_deinit(&options.record.pids);
    array_deinit(&debug_paths);
    return status;
}
