/* unwind: the ranges and branches of samples with stacks, each in its calling context. */
#include "common/base/cli.h"
#include "common/base/progress.h"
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
    uint64_t samples;

    /* Without -b, a sample must wait until `binary` records have told where its files are. */
    ARRAY(bool) declared; /* By label id. */
    ARRAY(struct record) waiting;
    struct arena waiting_lists;
};

static void unwind_sample(struct unwinder *unwinder, const struct record *sample)
{
    replay_branches(&unwinder->replay, &unwinder->cache, sample->branches);
    struct stack_result stack = {STACK_USED, unwinder->replay.branches.items[0].to};

    if (sample->stack.count)
        stack = replay_attach_stack(&unwinder->replay, &unwinder->cache, sample->stack);
    context_counts_add(&unwinder->counts, &unwinder->replay, stack, sample->count);
    unwinder->samples++;
}

static void declare(struct unwinder *unwinder, const struct record *record)
{
    binary_set_declare(&unwinder->binaries, label_text(record->binary), label_text(record->label));
    *array_slot(&unwinder->declared, record->binary->id) = true;
}

static bool lacks_path(const struct unwinder *unwinder, struct code_address place)
{
    if (!place.binary ||
        (place.binary->id < unwinder->declared.count && unwinder->declared.items[place.binary->id]))
        return false;
    return is_build_id(label_text(place.binary));
}

static bool must_wait(const struct unwinder *unwinder, const struct record *sample)
{
    if (!unwinder->binaries.searches)
        return false;
    for (size_t i = 0; i < sample->stack.count; i++)
        if (lacks_path(unwinder, sample->stack.items[i]))
            return true;
    for (size_t i = 0; i < sample->branches.count; i++)
        if (lacks_path(unwinder, sample->branches.items[i].from) ||
            lacks_path(unwinder, sample->branches.items[i].to))
            return true;
    return false;
}

static void keep_waiting(struct unwinder *unwinder, struct record sample)
{
    if (sample.stack.count)
        sample.stack.items = arena_copy(&unwinder->waiting_lists, sample.stack.items,
                                        sample.stack.count * sizeof *sample.stack.items);
    sample.branches.items = arena_copy(&unwinder->waiting_lists, sample.branches.items,
                                       sample.branches.count * sizeof *sample.branches.items);
    array_push(&unwinder->waiting, sample);
}

static void read_samples(struct unwinder *unwinder, struct reader *reader, struct writer *writer)
{
    struct progress progress;

    progress_start(&progress, "samples", 0);
    for (const struct record *record; (record = reader_next(reader));) {
        if (record->type == RECORD_BINARY)
            declare(unwinder, record);
        if (record->type != RECORD_SAMPLE || !record->branches.count)
            writer_put(writer, record);
        else if (must_wait(unwinder, record))
            keep_waiting(unwinder, *record);
        else
            unwind_sample(unwinder, record);
        progress_update(&progress, unwinder->samples);
    }
    ARRAY_EACH(sample, &unwinder->waiting)
        unwind_sample(unwinder, sample);
    progress_finish(&progress);
}

static void unwind(struct unwinder *unwinder, const struct cli *cli)
{
    struct reader reader;
    struct writer writer;

    reader_open(&reader, &unwinder->keys, cli->operands, cli->operand_count, cli->fragment);
    writer_open(&writer, cli->output);
    read_samples(unwinder, &reader, &writer);
    if (unwinder->samples) {
        binary_set_check(&unwinder->binaries);
        profile_write_flags(PROFILE_CONTEXTS, &unwinder->keys, &writer);
        context_counts_write(&unwinder->counts, &writer, &unwinder->binaries);
    }
    writer_close(&writer);
    reader_close(&reader);
}

static void unwinder_deinit(struct unwinder *unwinder)
{
    array_deinit(&unwinder->declared);
    array_deinit(&unwinder->waiting);
    arena_deinit(&unwinder->waiting_lists);
    context_counts_deinit(&unwinder->counts);
    replay_deinit(&unwinder->replay);
    address_cache_deinit(&unwinder->cache);
    binary_set_deinit(&unwinder->binaries);
    keys_deinit(&unwinder->keys);
}

int main(int argc, char **argv)
{
    cli_strings paths = {0};
    struct context_limits limits = {.depth = STACK_MAX_FRAMES, .cycle = RECURSION_DEFAULT_CYCLE};
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRINGS(&paths, "BINARY"),
         "a sampled program or library; may repeat; by default, all that can be found"},
        DEBUG_PATH_OPTION,
        {0, "max-depth", CLI_NUMBER(&limits.depth, "N", 0, STACK_MAX_FRAMES),
         "keep the innermost N calls of each context"},
        {0, "max-cycle", CLI_NUMBER(&limits.cycle, "N", 0, STACK_MAX_FRAMES),
         "collapse recursion through up to N calls (default 128)"},
        {0},
    };
    struct cli cli = {
        .name = "unwind",
        .synopsis =
            "[-b BINARY]... [--max-depth N] [--max-cycle N] [--fragment] [-o FILE] [FILE...]",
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
