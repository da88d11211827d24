/* ingest: compiler profile files as a stream. */
#include "common/base/cli.h"
#include "common/format/load.h"
#include "common/stream/writer.h"

static void write_record(const struct record_sink *sink, const struct record *record)
{
    writer_put(sink->state, record);
}

int main(int argc, char **argv)
{
    struct cli cli = {.name = "ingest",
                      .synopsis = "[--fragment] [-o FILE] [FILE...]",
                      .summary = "Read compiler profiles of any format, and write a stream.",
                      .features = CLI_FILTER};
    struct keys keys = {0};
    struct writer writer;

    cli_parse(&cli, argc, argv);
    writer_open(&writer, cli.output);
    /* With no operands, the NULL that ends them stands for standard input. */
    for (size_t i = 0; i < MAX(cli.operand_count, 1); i++)
        load_records(cli.operands[i], cli.fragment,
                     (struct record_sink){&keys, write_record, .state = &writer});
    writer_close(&writer);
    keys_deinit(&keys);
    return EXIT_SUCCESS;
}
