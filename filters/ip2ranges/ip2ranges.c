/* ip2ranges: ranges and branches, inferred from samples that have no branches. */
#include "common/base/cli.h"
#include "common/elf/search.h"
#include "common/profile/records.h"
#include "filters/ip2ranges/indirect_calls.h"
#include "filters/ip2ranges/infer.h"
#include "filters/ip2ranges/write_flows.h"

/* Returns the profile flags that the records need. */
static unsigned convert(struct sampled_binary *sampled, size_t max_depth, struct keys *keys,
                        struct writer *writer)
{
    struct instances instances;

    find_targets(sampled);
    infer_flows(&sampled->graph);
    instances_init(&instances, sampled, max_depth, keys);
    write_flows(sampled, &instances, keys, writer);

    unsigned flags = PROFILE_INFERRED | (instances.has_contexts ? PROFILE_CONTEXTS : 0);

    instances_deinit(&instances);
    return flags;
}

static void convert_all(struct binary_set *files, size_t max_depth, struct keys *keys,
                        struct reader *reader, struct writer *writer)
{
    struct stack_tree tree;
    struct table binaries;
    unsigned flags = 0;

    stack_tree_read(&tree, files, reader, writer);
    binary_set_check(files);
    sampled_binaries_init(&binaries, &tree);
    stack_tree_deinit(&tree);
    TABLE_EACH(struct sampled_binary, sampled, &binaries) {
        if (sampled->fit.ips)
            flags |= convert(sampled, max_depth, keys, writer);
        fit_put_skipped(&sampled->fit, sampled->key, keys, writer);
        sampled_binary_deinit(sampled);
    }
    profile_write_flags(flags, keys, writer);
    table_deinit(&binaries);
}

int main(int argc, char **argv)
{
    cli_strings paths = {0};
    uint64_t max_depth = CONTEXTS_DEFAULT_DEPTH;
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRINGS(&paths, "BINARY"),
         "a sampled program or library; may repeat; by default, all that can be found"},
        DEBUG_PATH_OPTION,
        {0, "max-depth", CLI_NUMBER(&max_depth, "N", 0, CONTEXTS_MAX_DEPTH),
         "give contexts at most N calls (default 16); with 0, stacks give only call targets"},
        {0},
    };
    struct cli cli = {.name = "ip2ranges",
                      .synopsis = "[-b BINARY]... [--max-depth N] [--fragment] [-o FILE] [FILE...]",
                      .summary = "Infer ranges and branches from samples without branches.",
                      .options = options,
                      .features = CLI_FILTER};
    struct keys keys = {0};
    struct binary_set files;
    struct reader reader;
    struct writer writer;

    cli_parse(&cli, argc, argv);
    binary_set_init(&files, paths.items, paths.count);
    reader_open(&reader, &keys, cli.operands, cli.operand_count, cli.fragment);
    writer_open(&writer, cli.output);
    convert_all(&files, max_depth, &keys, &reader, &writer);
    writer_close(&writer);
    reader_close(&reader);
    binary_set_deinit(&files);
    keys_deinit(&keys);
    array_deinit(&paths);
    return EXIT_SUCCESS;
}
