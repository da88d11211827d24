/* aggregate: any streams as one, with equal keys merged, in a fixed order. */
#include "common/base/progress.h"
#include "common/format/load.h"
#include "filters/aggregate/merged_records.h"
#include "filters/aggregate/sorted.h"
#include "filters/aggregate/weights.h"

struct aggregate_options {
    cli_strings weights;
    bool normalize, expand, sorted;
};

static void add_records(struct merged_records *merged, struct reader *reader,
                        const struct weight *weights)
{
    enum { RECORDS_BETWEEN_UPDATES = 1 << 16 };
    struct progress progress;
    uint64_t count = 0;
    struct sampling *samplings = xcalloc(reader->input_count, sizeof *samplings);

    progress_start(&progress, "records", 0);
    for (const struct record *record; (record = reader_next(reader));) {
        if (!note_sampling(&samplings[reader->source], record, weights[reader->source]))
            merged_records_add(merged, record, weights[reader->source]);
        if (++count % RECORDS_BETWEEN_UPDATES == 0)
            progress_update(&progress, count);
    }
    progress_finish(&progress);
    for (size_t i = 0; i < reader->input_count; i++)
        finish_sampling(&samplings[i], weights[i], merged_records_sink(merged));
    free(samplings);
}

static void merge_in_memory(const struct cli *cli, const struct aggregate_options *settings,
                            struct weight *weights, struct writer *writer)
{
    struct keys keys = {0};
    struct reader reader;
    struct merged_records merged;

    reader_open(&reader, &keys, cli->operands, cli->operand_count, cli->fragment);
    reader_accept_compiler_profiles(&reader);
    if (settings->normalize) {
        reader_allow_rewind(&reader);
        weights_normalize(weights, &reader);
        reader_rewind(&reader);
    }
    merged_records_init(&merged, &keys, settings->expand);
    add_records(&merged, &reader, weights);
    reader_close(&reader);
    merged_records_write(&merged, &writer->output);
    merged_records_deinit(&merged);
    keys_deinit(&keys);
}

int main(int argc, char **argv)
{
    struct aggregate_options settings = {0};
    const struct cli_option options[] = {
        {'w', "weight", CLI_STRINGS(&settings.weights, "WEIGHT"),
         "multiply an input's counts; give one for each input, in order"},
        {0, "normalize", CLI_FLAG(&settings.normalize), "scale the inputs to equal totals first"},
        {0, "expand", CLI_FLAG(&settings.expand), "spell out every context, for grep and awk"},
        {0, "sorted", CLI_FLAG(&settings.sorted),
         "reduce the output of LC_ALL=C sort, in constant memory"},
        {0},
    };
    struct cli cli = {
        .name = "aggregate",
        .synopsis = "[-w WEIGHT]... [--normalize] [--expand] [--fragment] [-o FILE] [FILE...]\n"
                    "--sorted [-w WEIGHT] [--fragment] [-o FILE] [FILE]",
        .summary = "Merge streams: sum the records with equal keys, and write them in order.",
        .options = options,
        .features = CLI_FILTER};
    struct writer writer;

    cli_parse(&cli, argc, argv);
    if (settings.sorted && (settings.normalize || settings.expand))
        fail_usage("--sorted cannot be combined with --normalize or --expand");
    if (settings.sorted && cli.operand_count > 1)
        fail_usage("--sorted reads one input; join several with LC_ALL=C sort -m");
    struct weight *weights = weights_parse(&settings.weights, MAX(cli.operand_count, 1));
    writer_open(&writer, cli.output);
    if (settings.sorted)
        reduce_sorted(cli.operands[0], cli.fragment, weights[0], &writer);
    else
        merge_in_memory(&cli, &settings, weights, &writer);
    writer_close(&writer);
    free(weights);
    array_deinit(&settings.weights);
    return EXIT_SUCCESS;
}
