/* layout: from ranges and branches, a file with which BOLT, the linker or clang places the code. */
#include "common/elf/search.h"
#include "common/probes/probes.h"
#include "filters/layout/clusters.h"
#include "filters/layout/formats.h"
#include "filters/layout/stale_order.h"

enum layout_format { LAYOUT_BOLT, LAYOUT_SYMBOLS, LAYOUT_SECTIONS, LAYOUT_CLUSTERS, LAYOUT_UNSET };
enum { MAIN_FILE, SYMBOL_ORDER_FILE, REPORT_FILE, FILE_COUNT };

struct layout_job {
    struct cli cli;
    const char *binary_path, *renames;
    int format;
    bool carry;
    const char *paths[FILE_COUNT]; /* Only the main file is written without one. */

    struct binary_set files;
    struct binary *binary;
    struct output outputs[FILE_COUNT];
};

/* NULL for a file that was not asked for. */
static struct output *output_of(struct layout_job *job, size_t file)
{
    return file == MAIN_FILE || job->paths[file] ? &job->outputs[file] : NULL;
}

static void report(struct layout_job *job, const char *figure, double before, double after)
{
    if (job->paths[REPORT_FILE])
        output_printf(&job->outputs[REPORT_FILE], "%s\t%.0f\t%.0f\n", figure, before, after);
}

static void write_order(struct layout_job *job, symbol_array order)
{
    if (job->format == LAYOUT_SYMBOLS)
        write_symbols(&job->outputs[MAIN_FILE], &order);
    else
        write_sections(&job->outputs[MAIN_FILE], job->binary, &order);
    array_deinit(&order);
}

static void lay_out_functions(struct layout_job *job, const struct code_counts *counts)
{
    symbol_array order = order_functions(counts, NULL);

    report(job, "pages", (double)count_pages(counts, &order, false),
           (double)count_pages(counts, &order, true));
    write_order(job, order);
}

static void lay_out_blocks(struct layout_job *job, const struct code_counts *counts,
                           const struct bb_addr_map *map)
{
    struct cluster_totals totals =
        write_clusters(&job->outputs[MAIN_FILE], output_of(job, SYMBOL_ORDER_FILE), map, counts);

    report(job, "ext-tsp-score", totals.before.score, totals.after.score);
    report(job, "taken-branches", totals.before.taken_branches, totals.after.taken_branches);
}

/* The binary is checked first, since the input may take long to come. */
static void lay_out(struct layout_job *job)
{
    struct code_counts counts;
    struct bb_addr_map map = {0};

    if (job->format == LAYOUT_BOLT)
        check_for_bolt(job->binary);
    if (job->format == LAYOUT_CLUSTERS)
        open_map_for_clusters(&map, job->binary);
    if (job->format == LAYOUT_CLUSTERS && binary_has_probes(job->binary))
        remark("%s: clang cannot split functions that have pseudo-probes; give both builds -mllvm "
               "-sample-profile-remove-probe, or leave out -fpseudo-probe-for-profiling",
               job->binary->path);
    code_counts_read(&counts, &job->files, &job->cli);
    if (job->format == LAYOUT_BOLT)
        write_bolt(&job->outputs[MAIN_FILE], &counts);
    else if (job->format == LAYOUT_CLUSTERS)
        lay_out_blocks(job, &counts, &map);
    else
        lay_out_functions(job, &counts);
    code_counts_deinit(&counts);
    bb_addr_map_close(&map);
}

static void require_symbols(struct binary *binary)
{
    if (!elf_file_section_of_type(&binary->file, SHT_SYMTAB) &&
        !elf_file_section_of_type(binary_debug_file(binary), SHT_SYMTAB))
        fail("%s has no symbol table; link it without -s and give the file before it is stripped, "
             "or its debug file with --debug-path",
             binary->path);
}

static void run(struct layout_job *job)
{
    binary_set_init(&job->files, &job->binary_path, 1);
    job->binary = job->files.binaries.items[0];
    require_symbols(job->binary);
    if (job->format != LAYOUT_BOLT && !job->carry &&
        elf_file_section(&job->binary->file, ".note.bolt_info"))
        fail("%s: BOLT has rewritten this binary; for this format, record the one that the linker "
             "wrote",
             job->binary->path);
    for (size_t file = 0; file < FILE_COUNT; file++)
        if (output_of(job, file))
            output_open(&job->outputs[file], job->paths[file]);
    if (job->carry)
        write_order(job, carry_order(job->binary, &job->cli, job->renames));
    else
        lay_out(job);
    /* All are written out before any replaces its file. */
    for (size_t file = 0; file < FILE_COUNT; file++)
        if (output_of(job, file))
            output_flush(&job->outputs[file]);
    for (size_t file = 0; file < FILE_COUNT; file++)
        if (output_of(job, file))
            output_close(&job->outputs[file]);
    binary_set_deinit(&job->files);
}

static void check_usage(struct layout_job *job)
{
    bool orders_functions = job->format == LAYOUT_SYMBOLS || job->format == LAYOUT_SECTIONS;

    if (!job->binary_path)
        fail_usage("give the binary with -b");
    if (job->format == LAYOUT_UNSET)
        fail_usage("choose a format with -f: bolt, symbols, sections or clusters");
    if (job->paths[SYMBOL_ORDER_FILE] && job->format != LAYOUT_CLUSTERS)
        fail_usage("--symbol-order is for -f clusters");
    if (job->carry && !orders_functions)
        fail_usage("--carry is for -f symbols and -f sections");
    if (job->renames && !job->carry)
        fail_usage("--renames needs --carry");
    if (job->paths[REPORT_FILE] && (job->carry || job->format == LAYOUT_BOLT))
        fail_usage("--report has nothing to say of --carry or -f bolt");
    for (size_t a = 0; a < FILE_COUNT; a++)
        for (size_t b = a + 1; b < FILE_COUNT; b++)
            if (output_of(job, a) && job->paths[b] && is_same_output(job->paths[a], job->paths[b]))
                fail_usage("two outputs would both be written to %s", job->paths[b]);
}

int main(int argc, char **argv)
{
    static const char *const formats[] = {"bolt", "symbols", "sections", "clusters", NULL};
    struct layout_job job = {.format = LAYOUT_UNSET};
    const struct cli_option options[] = {
        {'b', "binary", CLI_STRING(&job.binary_path, "BINARY"), "the binary to lay out"},
        {'f', "format", CLI_CHOICE(&job.format, "FORMAT", formats),
         "bolt, symbols, sections or clusters"},
        {0, "symbol-order", CLI_STRING(&job.paths[SYMBOL_ORDER_FILE], "FILE"),
         "write the symbol order that belongs to the clusters"},
        {0, "report", CLI_STRING(&job.paths[REPORT_FILE], "FILE"),
         "write what the layout is expected to gain"},
        {0, "carry", CLI_FLAG(&job.carry), "read an earlier build's symbol order, not a stream"},
        {0, "renames", CLI_STRING(&job.renames, "FILE"),
         "follow the renames in this report of match --tsv"},
        DEBUG_PATH_OPTION,
        {0},
    };

    job.cli = (struct cli){
        .name = "layout",
        .synopsis = "-b BINARY -f FORMAT [OPTION...] [-o FILE] [FILE...]\n"
                    "-b NEW_BINARY -f FORMAT --carry [--renames FILE] [-o FILE] [ORDER...]",
        .summary = "Write a file with which BOLT, the linker or clang places a binary's code.",
        .options = options,
        .features = CLI_FILTER};
    cli_parse(&job.cli, argc, argv);
    job.paths[MAIN_FILE] = job.cli.output;
    check_usage(&job);
    run(&job);
    return EXIT_SUCCESS;
}
