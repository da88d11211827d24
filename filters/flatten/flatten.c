/* flatten: a profile without contexts or inlinees, or with its contexts turned into inlinees. */
#include "common/profile/flatten.h"
#include "common/base/cli.h"
#include "common/format/load.h"
#include "common/profile/records.h"

struct flatten_options {
    bool nest, copy_to_base;
};

static void rearrange(struct reader *reader, struct writer *writer, struct keys *keys,
                      const struct flatten_options *settings)
{
    struct profile in, out;

    profile_init(&in, keys);
    profile_init(&out, keys);
    profile_read(&in, reader, writer);
    if (settings->nest)
        profile_nest(&out, &in, settings->copy_to_base);
    else
        profile_flatten(&out, &in);
    profile_deinit(&in);
    profile_write(&out, writer);
    profile_deinit(&out);
}

int main(int argc, char **argv)
{
    struct flatten_options settings = {0};
    const struct cli_option options[] = {
        {0, "nest", CLI_FLAG(&settings.nest), "turn contexts into inlinees instead"},
        {0, "copy-to-base", CLI_FLAG(&settings.copy_to_base),
         "with --nest, also add each nested context to its function's own profile"},
        {0},
    };
    struct cli cli = {.name = "flatten",
                      .synopsis = "[--nest [--copy-to-base]] [--fragment] [-o FILE] [FILE...]",
                      .summary = "Add up a profile's contexts and inlinees by function.",
                      .options = options,
                      .features = CLI_FILTER};
    struct keys keys = {0};
    struct reader reader;
    struct writer writer;

    cli_parse(&cli, argc, argv);
    if (settings.copy_to_base && !settings.nest)
        fail_usage("--copy-to-base needs --nest");
    reader_open(&reader, &keys, cli.operands, cli.operand_count, cli.fragment);
    reader_accept_compiler_profiles(&reader);
    writer_open(&writer, cli.output);
    rearrange(&reader, &writer, &keys, &settings);
    writer_close(&writer);
    reader_close(&reader);
    keys_deinit(&keys);
    return EXIT_SUCCESS;
}
