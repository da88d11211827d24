/* unwind: the ranges and branches of samples with stacks, each in its calling context. */
#include "common/addresses/sample_reader.h"
#include "common/base/cli.h"
#include "common/elf/search.h"
#include "common/profile/records.h"
#include "filters/unwind/context_counts.h"
#include "filters/unwind/recursion.h"

struct unwinder {
    struct keys keys;
    struct binary_set binaries;
    struct address_cache cache;
    struct replay replay;
    struct context_counts counts;
};

static void unwind_sample(struct unwinder *unwinder, const struct record *sample)
{
    replay_branches(&unwinder->replay, &unwinder->cache, sample->branches);
    struct stack_result stack = {STACK_USED, unwinder->replay.branches.items[0].to};

    if (sample->stack.count)
        stack = replay_attach_stack(&unwinder->replay, &unwinder->cache, sample->stack);
    context_counts_add(&unwinder->counts, &unwinder->replay, stack, sample->count);
}

static void unwind(struct unwinder *unwinder, const struct cli *cli)
{
    struct reader reader;
    struct writer writer;
    struct sample_reader samples = {&reader, &writer, &unwinder->binaries, .wants_branches = true};

    reader_open(&reader, &unwinder->keys, cli->operands, cli->operand_count, cli->fragment);
    writer_open(&writer, cli->output);
    for (const struct record *sample; (sample = sample_reader_next(&samples));)
        unwind_sample(unwinder, sample);
    if (samples.count) {
        binary_set_check(&unwinder->binaries);
        profile_write_flags(PROFILE_CONTEXTS, &unwinder->keys, &writer);
        context_counts_write(&unwinder->counts, &writer, &unwinder->binaries);
    }
    writer_close(&writer);
    reader_close(&reader);
}

static void unwinder_deinit(struct unwinder *unwinder)
{
    context_counts_deinit(&unwinder->counts);
    replay_deinit(&unwinder->replay);
    address_cache_deinit(&unwinder->cache);
    binary_set_deinit(&unwinder->binaries);
    keys_deinit(&unwinder->keys);
}

int main(int argc, char **argv)
{
    cli_strings paths = {0};
    struct context_limits limits = {
        .depth = STACK_MAX_FRAMES, .cycle = RECURSION_DEFAULT_CYCLE, .recursion = STACK_MAX_FRAMES};
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRINGS(&paths, "BINARY"),
         "a sampled program or library; may repeat; by default, all that can be found"},
        DEBUG_PATH_OPTION,
        {0, "max-depth", CLI_NUMBER(&limits.depth, "N", 0, STACK_MAX_FRAMES),
         "keep the innermost N calls of each context"},
        {0, "max-cycle", CLI_NUMBER(&limits.cycle, "N", 0, STACK_MAX_FRAMES),
         "collapse recursion through up to N calls (default 128)"},
        {0, "max-recursion", CLI_NUMBER(&limits.recursion, "N", 1, STACK_MAX_FRAMES),
         "end each context before a function is in it more than N times"},
        {0},
    };
    struct cli cli = {
        .name = "unwind",
        .synopsis = "[-b BINARY]... [--max-depth N] [--max-cycle N] [--max-recursion N] "
                    "[--fragment] [-o FILE] [FILE...]",
        .summary = "Count the ranges and branches of samples with stacks by calling context.",
        .options = options,
        .features = CLI_FILTER};
    struct unwinder unwinder = {0};

    cli_parse(&cli, argc, argv);
    binary_set_init(&unwinder.binaries, paths.items, paths.count);
    address_cache_init(&unwinder.cache, &unwinder.binaries, &unwinder.keys);
    context_counts_init(&unwinder.counts, &unwinder.keys, limits);
    unwind(&unwinder, &cli);
    unwinder_deinit(&unwinder);
    array_deinit(&paths);
    return EXIT_SUCCESS;
}
