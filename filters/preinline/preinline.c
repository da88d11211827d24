/* preinline: decides inlining for the whole program, and merges the other contexts. */
#include "common/addresses/binary_set.h"
#include "common/base/cli.h"
#include "common/elf/search.h"
#include "common/format/load.h"
#include "common/profile/records.h"
#include "common/profile/summary.h"
#include "filters/preinline/size_limit.h"

/* The calls that make up this share of all counts, per million, may inline the largest callees. */
enum { HOTTEST_CUTOFF = 100000 };

enum lto { LTO_AUTO, LTO_YES, LTO_NO };
static const char *const lto_names[] = {"auto", "yes", "no", NULL};

struct preinline_options {
    cli_strings binaries;
    uint64_t growth, max_size;
    int lto;
    bool trim_cold, keep_contexts;
};

struct input_profile {
    struct preinline_input program;
    struct binary_set binaries;
    ARRAY(const struct label *) symbolized;
};

static void read_input(struct input_profile *input, struct reader *reader, struct writer *writer)
{
    for (const struct record *record; (record = reader_next(reader));) {
        if (context_trie_take(&input->program.trie, reader, record))
            continue;
        if (record->type == RECORD_BINARY)
            binary_set_declare(&input->binaries, label_text(record->binary),
                               label_text(record->label));
        if (record->type == RECORD_SYMBOLIZED)
            array_push(&input->symbolized, record->binary);
        writer_put(writer, record);
    }
    context_trie_finish(&input->program.trie);
}

static int compare_labels(const void *a, const void *b)
{
    return text_compare(label_text(*(const struct label *const *)a),
                        label_text(*(const struct label *const *)b));
}

static void measure_code(struct input_profile *input)
{
    bool found = false;

    array_sort(&input->symbolized, compare_labels);
    ARRAY_EACH(key, &input->symbolized)
        if (input->binaries.searches && !text_is(label_text(*key), ABSOLUTE_BINARY))
            binary_set_find(&input->binaries, label_text(*key));
    ARRAY_EACH(binary, &input->binaries.binaries)
        found |=
            function_sizes_add_binary(&input->program.code, *binary, input->program.trie.rest.keys);
    if (found)
        return;
    if (!input->binaries.searches)
        fail("%s: none of its functions is in the profile; give the binary that was profiled",
             input->binaries.binaries.items[0]->path);
    remark("the profiled binary was not found, so code sizes are guessed; give it with -b");
}

static struct summary summarize(const struct context_trie *trie)
{
    struct profile merged;

    profile_init(&merged, trie->rest.keys);
    ARRAY_EACH(each, &trie->nodes) {
        const struct context_node *node = *each;

        context_trie_add_to(trie, node, &merged,
                            profile_function(&merged, NULL, node->name, node->checksum));
    }
    profile_finalize(&merged);
    struct summary summary = profile_summarize(&merged);
    profile_deinit(&merged);
    return summary;
}

static struct inline_policy choose_policy(const struct context_trie *trie,
                                          const struct preinline_options *settings)
{
    struct summary summary = summarize(trie);
    uint64_t hot = summary_threshold(&summary, SUMMARY_HOT_CUTOFF);
    uint64_t cold = summary_threshold(&summary, SUMMARY_COLD_CUTOFF);

    /* In a profile of a few even loops, the least count is hot as well. */
    return (struct inline_policy){.cold = cold < hot ? cold : hot / 2,
                                  .hottest = summary_threshold(&summary, HOTTEST_CUTOFF),
                                  .growth = settings->growth,
                                  .floor = settings->trim_cold ? hot : 0};
}

static void write_preinlined(struct input_profile *input, const struct preinline_options *settings,
                             struct writer *writer)
{
    struct preinline_input *program = &input->program;
    struct keys *keys = program->trie.rest.keys;
    struct preinline_job job = {program, choose_policy(&program->trie, settings),
                                settings->keep_contexts, settings->max_size};
    struct profile out;

    function_sizes_init(&program->code);
    if (program->trie.rest.flags & PROFILE_CONTEXTS)
        measure_code(input);
    binary_set_deinit(&input->binaries); /* The rest reuses their memory. */
    input->binaries = (struct binary_set){0};
    job.policy.lto = settings->lto == LTO_AUTO ? program->code.shows_lto : settings->lto == LTO_YES;
    program->order = top_down_order(&program->trie);
    uint64_t left_out = preinline_within_limit(&out, job);
    profile_write(&out, writer);
    writer_put_skipped(writer, keys, label_of(keys, text_of("")), "functions",
                       "that were trimmed as cold", left_out);
    profile_deinit(&out);
    array_deinit(&program->order);
    function_sizes_deinit(&program->code);
}

static void run(const struct cli *cli, const struct preinline_options *settings)
{
    struct input_profile input = {0};
    struct context_trie *trie = &input.program.trie;
    struct keys keys = {0};
    struct reader reader;
    struct writer writer;

    context_trie_init(trie, &keys);
    binary_set_init(&input.binaries, settings->binaries.items, settings->binaries.count);
    binary_set_index_probes(&input.binaries);
    reader_open(&reader, &keys, cli->operands, cli->operand_count, cli->fragment);
    reader_accept_compiler_profiles(&reader);
    writer_open(&writer, cli->output);
    read_input(&input, &reader, &writer);
    reader_close(&reader);
    bool has_contexts = trie->rest.flags & PROFILE_CONTEXTS;
    if (trie->nodes.count && (has_contexts || settings->max_size || settings->trim_cold))
        write_preinlined(&input, settings, &writer);
    else
        profile_write(&trie->rest, &writer);
    writer_close(&writer);
    array_deinit(&input.symbolized);
    binary_set_deinit(&input.binaries);
    context_trie_deinit(trie);
    keys_deinit(&keys);
}

int main(int argc, char **argv)
{
    struct preinline_options settings = {.growth = 12};
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRINGS(&settings.binaries, "BINARY"),
         "a profiled program or library; may repeat; by default, those that were symbolized"},
        DEBUG_PATH_OPTION,
        {0, "growth", CLI_NUMBER(&settings.growth, "N", 1, 1000),
         "let a function grow to N times its size (default 12)"},
        {0, "lto", CLI_CHOICE(&settings.lto, "WHETHER", lto_names),
         "yes if the next build inlines across files, no, or auto (as the binary's did)"},
        {0, "trim-cold", CLI_FLAG(&settings.trim_cold), "leave out functions that are not hot"},
        {0, "max-size", CLI_NUMBER(&settings.max_size, "BYTES", 1, UINT64_C(1) << 50),
         "merge and trim the coldest parts until the extbinary file fits"},
        {0, "keep-contexts", CLI_FLAG(&settings.keep_contexts),
         "write the inlined calls as contexts, not as inlinees"},
        {0},
    };
    struct cli cli = {.name = "preinline",
                      .synopsis = "[-b BINARY]... [--growth N] [--lto WHETHER] [--trim-cold] "
                                  "[--max-size BYTES] [--keep-contexts] [--fragment] [-o FILE] "
                                  "[FILE...]",
                      .summary = "Decide inlining from a profile's contexts, and merge the rest.",
                      .options = options,
                      .features = CLI_FILTER};

    cli_parse(&cli, argc, argv);
    run(&cli, &settings);
    array_deinit(&settings.binaries);
    return EXIT_SUCCESS;
}
