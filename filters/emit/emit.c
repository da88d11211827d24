/* emit: a stream's profile as a file for a compiler. */
#include "common/base/cli.h"
#include "common/format/gcc.h"
#include "common/format/instrprof_file.h"
#include "common/instrprof/records.h"
#include "common/profile/noise.h"
#include "common/profile/records.h"
#include "filters/emit/sample_profile.h"
#include "filters/emit/skip_summary.h"

#include "common/format/load.h"
#include <unistd.h>

/* By enum emit_format. */
static const char *const format_names[] = {"extbinary", "text", "gcc", "profdata", NULL};

struct emit_input {
    struct profile samples;
    struct instrprof instrprof;
    struct skip_summary summary;
    struct sampling sampling;
    unsigned gcc_release; /* The newest that built any of the profiled code, or 0. */
};

static void read_contents(struct emit_input *contents, struct reader *reader)
{
    for (const struct record *record; (record = reader_next(reader));) {
        sampling_take(&contents->sampling, record);
        contents->gcc_release = MAX(contents->gcc_release, gcc_release_of(record));
        if (!profile_take(&contents->samples, reader, record) &&
            !instrprof_take(&contents->instrprof, reader, record))
            skip_summary_take(&contents->summary, record);
        if (contents->instrprof.functions.count && contents->samples.functions.count)
            reader_fail(reader, "the input mixes sample and instrumentation profiles, and a file "
                                "holds one kind; emit them separately, or combine them with "
                                "supplement");
    }
    profile_finalize(&contents->samples);
    instrprof_finalize(&contents->instrprof);
}

static void advise(const struct emit_input *contents)
{
    struct noise noise = profile_noise(&contents->samples, &contents->sampling);
    char *advice = noise_advice(noise), *description = noise_description(noise);

    if (advice)
        remark("%s; %s", advice, description);
    free(description);
    free(advice);
}

static void emit_instrumentation(struct instrprof *profile, const struct emit_options *settings,
                                 struct output *output)
{
    if (settings->format == FORMAT_EXTBINARY || settings->format == FORMAT_GCC || settings->md5 ||
        settings->compress)
        fail("the input is an instrumentation profile; use -f profdata or -f text, without --md5 "
             "or --compress");
    if (settings->format == FORMAT_TEXT)
        instrprof_write_text(profile, output);
    else
        instrprof_write_indexed(profile, (unsigned)settings->profdata_version, output);
}

static void write_contents(struct emit_input *contents, const struct emit_options *settings,
                           struct output *output)
{
    skip_summary_report(&contents->summary,
                        contents->instrprof.functions.count || contents->samples.functions.count);
    if (settings->format != FORMAT_TEXT && isatty(output->fd))
        fail("will not write a binary profile to a terminal; give -o FILE, or -f text");
    if (contents->instrprof.functions.count) {
        emit_instrumentation(&contents->instrprof, settings, output);
        return;
    }
    if (settings->format == FORMAT_PROFDATA || settings->profdata_version)
        fail("the input is a sample profile, and profdata holds only instrumentation profiles; "
             "use -f extbinary, text or gcc");
    if (settings->advise)
        advise(contents);
    emit_samples(&contents->samples, settings, output);
}

static void emit(const struct cli *cli, struct emit_options *settings)
{
    struct emit_input contents = {0};
    struct keys keys = {0};
    struct reader reader;
    struct output output;

    profile_init(&contents.samples, &keys);
    instrprof_init(&contents.instrprof, &keys);
    skip_summary_init(&contents.summary);
    output_open(&output, cli->output);
    reader_open(&reader, &keys, cli->operands, cli->operand_count, cli->fragment);
    reader_accept_compiler_profiles(&reader);
    read_contents(&contents, &reader);
    reader_close(&reader);
    settings->profiled_gcc_release = contents.gcc_release;
    write_contents(&contents, settings, &output);
    output_close(&output);
    sampling_deinit(&contents.sampling);
    skip_summary_deinit(&contents.summary);
    instrprof_deinit(&contents.instrprof);
    profile_deinit(&contents.samples);
    keys_deinit(&keys);
}

static void check_settings(const struct emit_options *settings)
{
    if ((settings->md5 || settings->compress) && settings->format != FORMAT_DEFAULT &&
        settings->format != FORMAT_EXTBINARY)
        fail_usage("--%s needs -f extbinary", settings->md5 ? "md5" : "compress");
    if (settings->gcc_release && settings->format != FORMAT_GCC)
        fail_usage("--gcc-version needs -f gcc");
    if (settings->profdata_version && settings->format != FORMAT_DEFAULT &&
        settings->format != FORMAT_PROFDATA)
        fail_usage("--profdata-version needs -f profdata");
}

int main(int argc, char **argv)
{
    struct emit_options settings = {.format = FORMAT_DEFAULT};
    const struct cli_option options[] = {
        {'f', "format", CLI_CHOICE(&settings.format, "FORMAT", format_names),
         "extbinary (the default for samples), profdata (for instrumentation), text or gcc"},
        {0, "md5", CLI_FLAG(&settings.md5), "in extbinary, store hashes in place of names"},
        {0, "compress", CLI_FLAG(&settings.compress), "in extbinary, compress with zlib"},
        {0, "gcc-version", CLI_NUMBER(&settings.gcc_release, "N", GCC_OLDEST, GCC_NEWEST_POSSIBLE),
         "the major version of the GCC that will read the file (default: the profiled one)"},
        {0, "profdata-version",
         CLI_NUMBER(&settings.profdata_version, "N", INDEXED_OLDEST_VERSION,
                    INDEXED_NEWEST_VERSION),
         "the version of profdata, from 7 for older clangs to 13 (the default)"},
        {0, "advise", CLI_FLAG(&settings.advise), "say if there are too few samples"},
        {0},
    };
    struct cli cli = {.name = "emit",
                      .synopsis = "[-f FORMAT] [--md5] [--compress] [--gcc-version N] "
                                  "[--profdata-version N] [--advise] "
                                  "[--fragment] [-o FILE] [FILE...]",
                      .summary = "Write a stream's profile as a file for a compiler.",
                      .options = options,
                      .features = CLI_FILTER};

    cli_parse(&cli, argc, argv);
    check_settings(&settings);
    emit(&cli, &settings);
    return EXIT_SUCCESS;
}
