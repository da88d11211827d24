/* ingest: compiler profile files as a stream. */
#include "common/base/cli.h"
#include "common/elf/search.h"
#include "common/format/load.h"
#include "common/stream/writer.h"
#include "filters/ingest/binary_names.h"

/* Compilers and linkers add suffixes, such as .llvm.N, .cold or @VERSION, of which a profile keeps
 * some or none. */
static void learn_name(void *keys, struct text name)
{
    enum { MOST_SUFFIXES = 32 };
    size_t suffixes = 0;

    name_learn(keys, name);
    for (size_t size = 1; size < name.size && suffixes < MOST_SUFFIXES; size++)
        if (name.data[size] == '.' || name.data[size] == '@') {
            name_learn(keys, (struct text){name.data, size});
            suffixes++;
        }
}

/* A hash that is read afterwards finds its name among the keys. */
static void learn_names(struct keys *keys, const char *path)
{
    struct binary *binary = binary_open(path);

    binary_visit_names(binary, learn_name, keys);
    binary_close(binary);
}

static void report_hashed(const struct keys *keys)
{
    size_t hashed = 0;

    ARRAY_EACH(name, &keys->names)
        hashed += !(*name)->text;
    if (hashed)
        remark("%zu names stay hashed, as no binary has them; give -b each binary that was "
               "profiled, with its debug information",
               hashed);
}

static void write_record(const struct record_sink *sink, const struct record *record)
{
    writer_put(sink->state, record);
}

int main(int argc, char **argv)
{
    cli_strings binaries = {0};
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRINGS(&binaries, "BINARY"),
         "restore hashed names from this program or library; may be repeated"},
        DEBUG_PATH_OPTION,
        {0},
    };
    struct cli cli = {.name = "ingest",
                      .synopsis = "[-b BINARY]... [--fragment] [-o FILE] [FILE...]",
                      .summary = "Read compiler profiles of any format, and write a stream.",
                      .options = options,
                      .features = CLI_FILTER};
    struct keys keys = {0};
    struct writer writer;

    cli_parse(&cli, argc, argv);
    ARRAY_EACH(path, &binaries)
        learn_names(&keys, *path);
    writer_open(&writer, cli.output);
    load_records(cli.operands, cli.operand_count, cli.fragment,
                 (struct record_sink){&keys, write_record, .state = &writer});
    writer_close(&writer);
    if (binaries.count)
        report_hashed(&keys);
    array_deinit(&binaries);
    keys_deinit(&keys);
    return EXIT_SUCCESS;
}
