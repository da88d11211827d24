/* perf2ranges: turns perf recordings into addresses in binaries. */
#include "common/base/count.h"
#include "filters/perf2ranges/listing.h"
#include "filters/perf2ranges/perf_input.h"
#include "filters/perf2ranges/range_text.h"
#include "filters/perf2ranges/script.h"

#include <sys/stat.h>

struct perf2ranges_job {
    struct perf2ranges_options options;
    struct keys keys;
    struct writer writer;
    struct output report;
    struct table listing;
    uint64_t samples;
};

static void refuse_other_files(struct input *input)
{
    static const struct {
        const char *magic, *remedy;
    } kinds[] = {
        {"\177ELF", "a program, not a recording; give the perf.data that perf record wrote"},
        {STREAM_OPENING, "a stream already; give it to the next stage"},
    };
    struct text head = input_peek(input, sizeof STREAM_OPENING);

    input_refuse_compressed(input);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_take_prefix(&head, kinds[i].magic))
            fail("%s: this is %s", input->name, kinds[i].remedy);
    if (!head.size)
        fail("%s: there is no input; if perf was to write it, see what perf said", input->name);
}

static void read_recording(struct recording *recording, const char *path)
{
    struct stat status;
    bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    char *inner = is_directory ? xasprintf("%s/data", path) : NULL;
    struct input input;

    input_open(&input, inner ?: path);
    refuse_other_files(&input);
    if (input_is_perf_data(&input))
        perf_input_read(recording, &input, is_directory ? path : NULL);
    else if (input_is_range_text(&input))
        range_text_read(recording, &input);
    else
        script_read(recording, &input);
    input_close(&input);
    free(inner);
}

static void remark_on_contents(const struct recording *recording, const char *name)
{
    if (recording->has_hardware_trace && (!recording->samples || !recording->has_branches))
        remark(
            "%s: its hardware trace is not decoded here; first run perf inject %s --strip -i "
            "perf.data -o decoded.data%s",
            name, recording->has_arm_spe ? "--itrace=i1i" : "--itrace=i100usle",
            recording->has_arm_spe
                ? ", and convert that like timer samples, since Arm SPE samples single instructions"
                : "");
    if (recording->samples)
        return;
    if (recording->samples_not_selected)
        remark("%s: none of its %ju samples has the --pid, --comm and --event asked for", name,
               (uintmax_t)recording->samples_not_selected);
    else if (!recording->has_hardware_trace)
        remark("%s: there are no samples; record for longer or at a higher rate", name);
}

static const char *description_of(const struct recording *recording)
{
    if (recording->has_branches)
        return recording->has_stacks ? "branches stacks" : "branches";
    if (recording->has_stacks)
        return "stacks";
    return recording->samples ? "ips" : "none";
}

static void take_recording(struct perf2ranges_job *job, const char *path)
{
    enum perf2ranges_mode mode = job->options.mode;
    struct recording recording;

    recording_init(&recording, &job->options, &job->keys,
                   mode == MODE_CONVERT ? &job->writer : NULL);
    read_recording(&recording, path);
    if (mode != MODE_DESCRIBE || !recording.samples)
        remark_on_contents(&recording, strcmp(path, "-") == 0 ? "stdin" : path);
    if (mode == MODE_CONVERT)
        recording_write_counts(&recording);
    else if (mode == MODE_LIST)
        listing_add(&job->listing, &job->keys, &recording.machine.binaries);
    else
        output_printf(&job->report, "%s\n", description_of(&recording));
    job->samples = count_add(job->samples, recording.samples);
    recording_deinit(&recording);
}

static void run(struct perf2ranges_job *job, const struct cli *cli)
{
    bool converting = job->options.mode == MODE_CONVERT;

    if (converting)
        writer_open(&job->writer, cli->output);
    else
        output_open(&job->report, cli->output);
    if (!cli->operand_count)
        take_recording(job, "-");
    for (size_t i = 0; i < cli->operand_count; i++)
        take_recording(job, cli->operands[i]);
    if (!job->samples) /* Each recording has said why. */
        exit_failed(EXIT_FAILURE);
    listing_write(&job->listing, &job->report);
    if (converting)
        writer_close(&job->writer);
    else
        output_close(&job->report);
}

int main(int argc, char **argv)
{
    struct perf2ranges_job job = {.listing = TABLE_OF(struct listing_row)};
    struct perf2ranges_options *chosen = &job.options;
    bool list = false, describe = false;
    const struct cli_option options[] = {
        {0, "list", CLI_FLAG(&list), "print the number of samples in each binary instead"},
        {0, "describe", CLI_FLAG(&describe), "print what kind of samples each recording holds"},
        {0, "merge", CLI_FLAG(&chosen->merge), "add up most repeats of a sample with a stack"},
        {0, "no-stacks", CLI_FLAG(&chosen->no_stacks), "ignore call chains"},
        {0, "no-branches", CLI_FLAG(&chosen->no_branches), "ignore branch entries"},
        {'p', "pid", CLI_STRINGS(&chosen->pids, "PID,..."), "take only these processes"},
        {'c', "comm", CLI_STRINGS(&chosen->commands, "NAME,..."), "take only these commands"},
        {'e', "event", CLI_STRINGS(&chosen->events, "NAME,..."), "take only these events"},
        {0, "sort-buffer", CLI_NUMBER(&chosen->sort_buffer_mib, "MIB", 1, 1 << 20),
         "hold this much while putting records in order"},
        {0},
    };
    struct cli cli = {
        .name = "perf2ranges",
        .synopsis = "[--list | --describe] [--merge] [--no-stacks] [--no-branches] [-p PID,...] "
                    "[-c NAME,...] [-e NAME,...] [--sort-buffer MIB] [--fragment] [-o FILE] "
                    "[RECORDING...]",
        .summary =
            "Turn perf.data, or the text of perf script or AutoFDO, into addresses in binaries.",
        .options = options,
        .features = CLI_FILTER,
    };

    cli_parse(&cli, argc, argv);
    if (list && describe)
        fail_usage("--list and --describe exclude each other");
    if (list || describe)
        chosen->mode = list ? MODE_LIST : MODE_DESCRIBE;
    chosen->fragment = cli.fragment;
    options_prepare(chosen);
    run(&job, &cli);
    table_deinit(&job.listing);
    keys_deinit(&job.keys);
    options_deinit(chosen);
    return EXIT_SUCCESS;
}
