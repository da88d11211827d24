/* symbolize: ranges and branches become a sample profile. */
#include "common/base/cli.h"
#include "common/elf/search.h"
#include "common/profile/records.h"
#include "filters/symbolize/builder.h"
#include "filters/symbolize/function_info.h"
#include "filters/symbolize/select_binaries.h"
#include "filters/symbolize/shared_names.h"

/* Inlined frames count here, so cycles are longer than for unwind. */
enum { DEFAULT_MAX_CYCLE = 512 };

struct symbolize_options {
    cli_strings binaries;
    uint64_t max_cycle;
    bool allow_missing, list, no_probes, symbol_list, no_tail_calls;
};

static void count(struct profile_builder *builder, const struct symbolize_options *settings)
{
    bool with_probes = builder->profile.flags & PROFILE_PROBES;

    if (!(builder->profile.flags & PROFILE_CONTEXTS)) {
        (with_probes ? count_probes : count_lines)(builder);
        return;
    }
    if (!settings->no_tail_calls)
        tail_calls_learn(&builder->callers.tail_calls, builder->counts);
    (with_probes ? count_probes_in_contexts : count_lines_in_contexts)(builder);
}

static void symbolize(struct address_counts *input, const struct symbolize_options *settings,
                      struct keys *keys, struct writer *writer)
{
    unsigned flags = select_binaries(
        input, keys,
        (struct selection){!settings->no_probes, settings->symbol_list, settings->allow_missing});
    struct resolved_counts counts;
    struct profile_builder builder = {.counts = &counts};

    resolve_counts(&counts, input, flags & PROFILE_PROBES, keys, writer);
    profile_init(&builder.profile, keys);
    builder.profile.flags = flags | (input->has_contexts ? PROFILE_CONTEXTS : 0) |
                            (input->is_inferred ? PROFILE_INFERRED : 0);
    scope_cache_init(&builder.scope_cache, keys, &counts, flags & PROFILE_PROBES);
    callers_init(&builder.callers, input, &builder.scope_cache, settings->max_cycle);
    refuse_mixed_builds(&counts, flags & PROFILE_PROBES);
    count(&builder, settings);
    report_shared_names(&counts, &builder.scope_cache);
    if (!(flags & PROFILE_PROBES))
        write_gcc_release(&counts, keys, writer);
    resolved_counts_deinit(&counts);
    callers_deinit(&builder.callers);
    write_sources(&builder.scope_cache, writer);
    if (settings->symbol_list)
        list_symbols(&builder.profile, input);
    builder_finish(&builder);
    scope_cache_deinit(&builder.scope_cache);
    profile_write(&builder.profile, writer);
    profile_deinit(&builder.profile);
}

static void list_binaries(const struct cli *cli, const cli_strings *paths)
{
    struct output output;

    if (!paths->count || cli->operand_count)
        fail_usage("--list takes binaries with -b, and no other files");
    output_open(&output, cli->output);
    ARRAY_EACH(path, paths) {
        struct binary *binary = binary_open(*path);

        output_printf(&output, "%s\t%s\n", binary->build_id ? binary->build_id : "-", *path);
        binary_close(binary);
    }
    output_close(&output);
}

int main(int argc, char **argv)
{
    struct symbolize_options settings = {.max_cycle = DEFAULT_MAX_CYCLE};
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRINGS(&settings.binaries, "BINARY"),
         "a program or library that was sampled; repeats (default: all that are found)"},
        {0, "allow-missing", CLI_FLAG(&settings.allow_missing),
         "go on even if the binaries of most samples are not found"},
        DEBUG_PATH_OPTION,
        {0, "list", CLI_FLAG(&settings.list), "only print each BINARY's build-id, or -, and path"},
        {0, "max-cycle", CLI_NUMBER(&settings.max_cycle, "N", 0, CONTEXT_MAX_DEPTH),
         "collapse recursion through up to N frames (default 512)"},
        {0, "no-probes", CLI_FLAG(&settings.no_probes),
         "count by line even if there are pseudo-probes"},
        {0, "no-tail-calls", CLI_FLAG(&settings.no_tail_calls),
         "do not infer the frames that tail calls removed"},
        {0, "symbol-list", CLI_FLAG(&settings.symbol_list), "list all functions, sampled or not"},
        {0},
    };
    struct cli cli = {
        .name = "symbolize",
        .synopsis =
            "[-b BINARY]... [--allow-missing] [--max-cycle N] [--no-probes] [--no-tail-calls] "
            "[--symbol-list] [--fragment] [-o FILE] [FILE...]\n"
            "--list -b BINARY... [-o FILE]",
        .summary = "Turn ranges and branches into a sample profile.",
        .options = options,
        .features = CLI_FILTER};
    struct keys keys = {0};
    struct binary_set files;
    struct address_counts input;
    struct reader reader;
    struct writer writer;

    cli_parse(&cli, argc, argv);
    if (settings.list) {
        list_binaries(&cli, &settings.binaries);
        array_deinit(&settings.binaries);
        return EXIT_SUCCESS;
    }
    binary_set_init(&files, settings.binaries.items, settings.binaries.count);
    if (!settings.no_probes)
        binary_set_index_probes(&files);
    reader_open(&reader, &keys, cli.operands, cli.operand_count, cli.fragment);
    writer_open(&writer, cli.output);
    address_counts_init(&input, &files, "symbolize", true);
    for (const struct record *record; (record = reader_next(&reader));)
        if (!address_counts_take(&input, &reader, record))
            writer_put(&writer, record);
    reader_close(&reader);
    symbolize(&input, &settings, &keys, &writer);
    writer_close(&writer);
    address_counts_deinit(&input);
    binary_set_deinit(&files);
    keys_deinit(&keys);
    array_deinit(&settings.binaries);
    return EXIT_SUCCESS;
}
