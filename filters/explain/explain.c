/* explain: views of a profile for people, and a check of streams for those who write a stage. */
#include "common/elf/search.h"
#include "filters/explain/call_tree.h"
#include "filters/explain/views.h"

enum view_kind { VIEW_TOP, VIEW_SOURCE, VIEW_FOLDED, VIEW_HTML };
enum { TOP_ROWS = 15 };

static void show_text(struct view *view, enum view_kind format, struct loaded_profile *loaded)
{
    if (format == VIEW_SOURCE && !loaded->profile.all_samples.count && has_addresses(loaded)) {
        show_disassembly(view, loaded);
        return;
    }
    require_profile(loaded);
    if (format == VIEW_TOP)
        show_top(view, loaded);
    else if (format == VIEW_SOURCE)
        show_source(view, loaded);
    else
        show_folded(view, loaded);
}

static void explain(struct view *view, enum view_kind format, const struct cli *cli,
                    struct binary_set *binaries)
{
    bool comparing = format == VIEW_HTML && cli->operand_count == MOST_SIDES;
    size_t count = comparing ? MOST_SIDES : 1;
    struct loaded_profile profiles[MOST_SIDES];

    for (size_t i = 0; i < count; i++) {
        loaded_profile_read(&profiles[i], view->names.keys, binaries, cli->operands + i,
                            comparing ? 1 : cli->operand_count, cli->fragment);
        if (format == VIEW_HTML)
            require_profile(&profiles[i]);
    }
    if (format == VIEW_HTML)
        show_page(view, profiles, cli->operands, count);
    else
        show_text(view, format, &profiles[0]);
    for (size_t i = 0; i < count; i++)
        loaded_profile_deinit(&profiles[i]);
}

static void run(struct view *view, enum view_kind format, const struct cli *cli,
                const cli_strings *binary_paths)
{
    struct keys keys = {0};
    struct binary_set binaries;

    if (format == VIEW_HTML && cli->operand_count > MOST_SIDES)
        fail_usage("-f html shows one profile, or compares two; merge more with aggregate");
    ARRAY_EACH(mapping, &view->path_map)
        if (!strchr(*mapping, '='))
            fail_usage("--path-map takes OLD=NEW, not '%s'", *mapping);
    if (!view->limit)
        view->limit = format == VIEW_TOP ? TOP_ROWS : UINT64_MAX;
    view->names.keys = &keys;
    binary_set_init(&binaries, binary_paths->items, binary_paths->count);
    output_open(&view->output, cli->output);
    explain(view, format, cli, &binaries);
    output_close(&view->output);
    display_names_deinit(&view->names);
    binary_set_deinit(&binaries);
    keys_deinit(&keys);
}

int main(int argc, char **argv)
{
    static const char *const formats[] = {"top", "source", "folded", "html", NULL};
    struct view view = {.context = 3};
    cli_strings binaries = {0};
    int format = VIEW_TOP, status = EXIT_SUCCESS;
    bool check = false;
    const struct cli_option options[] = {
        {'f', "format", CLI_CHOICE(&format, "VIEW", formats),
         "top (the default), source, folded or html"},
        {'b', "binary", CLI_STRINGS(&binaries, "BINARY"), "take code and source lines from BINARY"},
        DEBUG_PATH_OPTION,
        {'n', "limit", CLI_NUMBER(&view.limit, "N", 1, UINT32_MAX),
         "show the N hottest rows, files or functions"},
        {'C', "context", CLI_NUMBER(&view.context, "N", 0, UINT32_MAX),
         "show N source lines around those with counts (default 3)"},
        {0, "path-map", CLI_STRINGS(&view.path_map, "OLD=NEW"),
         "seek source files whose paths start with OLD under NEW"},
        {0, "mangled", CLI_FLAG(&view.names.mangled), "show names as the profile spells them"},
        {0, "parameters", CLI_FLAG(&view.names.with_parameters),
         "show parameter types and long template arguments"},
        {0, "check", CLI_FLAG(&check), "validate streams instead"},
        {0},
    };
    struct cli cli = {.name = "explain",
                      .synopsis = "[-f VIEW] [-b BINARY]... [OPTION...] [-o FILE] [FILE...]\n"
                                  "-f html [-b BINARY]... [OPTION...] [-o FILE] BASE TEST\n"
                                  "--check [--fragment] [FILE...]",
                      .summary =
                          "Show a profile or an address stream to people, or check a stream.",
                      .options = options,
                      .features = CLI_FILTER};

    cli_parse(&cli, argc, argv);
    if (check)
        status = check_streams(&cli);
    else
        run(&view, format, &cli, &binaries);
    array_deinit(&binaries);
    array_deinit(&view.path_map);
    return status;
}
