/* One self-contained page: page/page.html, the profile as JSON, and the script that draws it. */
#include "common/base/count.h"
#include "filters/explain/source_text.h"

/* From page/embed.S; each ends with a NUL. */
extern const char page_html[], page_script[];

enum no_source { IS_INSTRUMENTED, NO_OWN_COUNTS, PAST_LIMIT, NO_BINARY, NOT_IN_BINARY };

static const char *const no_source_reasons[] = {
    [IS_INSTRUMENTED] = "instrumentation counters have no source lines",
    [NO_OWN_COUNTS] = "the function has no counts of its own",
    [PAST_LIMIT] = "its file is not among the hottest, to which -n limited this page",
    [NO_BINARY] = "the profile does not say where the function is defined; make the page with "
                  "explain -b BINARY",
    [NOT_IN_BINARY] = "the binary has no lines for the function's counts: the compiler left them "
                      "out, or it was built without -g or from other code",
};

/* The script knows it by its position in the page's table. */
struct page_function {
    const struct name *key;
    bool has_own_counts, past_limit;
    bool shares_title;   /* As overloads do, and instances whose arguments are elided. */
    struct buffer lines; /* As JSON. */
};

struct page_call {
    struct {
        uint64_t caller, callee;
    } key;
    uint64_t counts[MOST_SIDES];
};

struct page {
    struct view *view;
    struct loaded_profile *profiles;
    size_t side_count;
    struct table functions;
};

/* With "<" escaped, no text can end the script element that holds it. */
static void add_string(struct buffer *out, struct text text)
{
    buffer_add_char(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];

        if (c < ' ' || c == '"' || c == '\\' || c == '<') {
            buffer_add_string(out, "\\u");
            buffer_add_hex(out, c, 4);
        } else {
            buffer_add_char(out, text.data[i]);
        }
    }
    buffer_add_char(out, '"');
}

static void start_item(struct buffer *out, size_t position)
{
    if (position)
        buffer_add_char(out, ',');
}

static void add_counts(const struct page *page, struct buffer *out, const uint64_t *counts)
{
    for (size_t side = 0; side < page->side_count; side++)
        buffer_printf(out, ",%ju", (uintmax_t)counts[side]);
}

static struct page_function *function_named(struct page *page, const struct name *name)
{
    return table_insert(&page->functions, (const void *)&name);
}

static size_t number_of(struct page *page, const struct name *name)
{
    const struct page_function *function = function_named(page, name);

    return (size_t)(function - (const struct page_function *)page->functions.entries);
}

static void write_profiles(const struct page *page, char *const *paths)
{
    struct buffer *out = &page->view->output.buffer;

    buffer_add_string(out, "\"profiles\":[");
    for (size_t side = 0; side < page->side_count; side++) {
        struct buffer verdict = {0};

        write_verdict(&verdict, &page->profiles[side]);
        start_item(out, side);
        buffer_add_string(out, "{\"name\":");
        add_string(out, text_of(paths[side] ? paths[side] : "stdin"));
        buffer_add_string(out, ",\"verdict\":");
        add_string(out, buffer_text(&verdict));
        buffer_add_char(out, '}');
        buffer_deinit(&verdict);
    }
    buffer_add_string(out, "],\n");
}

/* Four numbers a node: parent, function, and its own count on each side. */
static void write_nodes(struct page *page)
{
    struct table tree = TABLE_OF(struct call_tree_node);
    struct output *output = &page->view->output;

    for (size_t side = 0; side < page->side_count; side++)
        call_tree_add(&tree, &page->profiles[side].profile, side);
    output_printf(output, "\"nodes\":[0,-1,0,0");
    TABLE_EACH(struct call_tree_node, node, &tree) {
        function_named(page, node->key.name)->has_own_counts |= node->own[0] || node->own[1];
        output_printf(output, ",%ju,%zu,%ju,%ju", (uintmax_t)node->key.parent,
                      number_of(page, node->key.name), (uintmax_t)node->own[0],
                      (uintmax_t)node->own[1]);
    }
    output_printf(output, "],\n");
    table_deinit(&tree);
}

static void add_calls(struct page *page, struct table *calls,
                      const struct function_samples *samples, size_t side)
{
    if (samples->attributes & ATTRIBUTE_COPIED_TO_BASE)
        return;
    ARRAY_EACH(target, &samples->targets) {
        uint64_t caller = number_of(page, samples->name), callee = number_of(page, target->name);
        struct page_call *call = table_insert(calls, &(struct page_call){.key = {caller, callee}});

        call->counts[side] = count_add(call->counts[side], target->count);
    }
}

/* Call targets, without their call sites: caller, callee, and each side's count. */
static void write_calls(struct page *page)
{
    struct table calls = TABLE_OF(struct page_call);
    struct output *output = &page->view->output;

    for (size_t side = 0; side < page->side_count; side++)
        ARRAY_EACH(samples, &page->profiles[side].profile.all_samples)
            add_calls(page, &calls, *samples, side);
    output_printf(output, "\"calls\":[");
    TABLE_EACH(struct page_call, call, &calls) {
        output_printf(output, "%s[%ju,%ju", call == calls.entries ? "" : ",",
                      (uintmax_t)call->key.caller, (uintmax_t)call->key.callee);
        add_counts(page, &output->buffer, call->counts);
        buffer_add_char(&output->buffer, ']');
    }
    output_printf(output, "],\n");
    table_deinit(&calls);
}

/* A line is its number and its text. */
static void write_file(struct view *view, const struct counted_file *file)
{
    struct excerpt excerpt = excerpt_of(file, view);
    struct buffer *out = &view->output.buffer;

    buffer_add_string(out, "{\"path\":");
    add_string(out, label_text(file->path));
    buffer_add_string(out, ",\"note\":");
    add_string(out, text_of(excerpt.note ? excerpt.note : ""));
    buffer_add_string(out, ",\"lines\":[");
    ARRAY_EACH(line, &excerpt.lines) {
        start_item(out, (size_t)(line - excerpt.lines.items));
        buffer_printf(out, "[%ju,", (uintmax_t)line->number);
        add_string(out, line->text);
        output_printf(&view->output, "]");
    }
    buffer_add_string(out, "]}\n");
    excerpt_deinit(&excerpt);
}

/* A function's line is its file, its number, and each side's count. */
static void give_lines_to_functions(struct page *page, const struct counted_file *file,
                                    size_t position)
{
    for (const struct counted_line *line = file->lines; line < file->lines + file->line_count;
         line++) {
        struct page_function *function = function_named(page, line->key.function);

        if (position >= page->view->limit) {
            function->past_limit = true;
            continue;
        }
        start_item(&function->lines, function->lines.size);
        buffer_printf(&function->lines, "[%zu,%ju", position, (uintmax_t)line->key.position.line);
        add_counts(page, &function->lines, line->counts);
        buffer_add_char(&function->lines, ']');
    }
}

static void write_files(struct page *page)
{
    struct view *view = page->view;
    struct source_counts counts;

    source_counts_init(&counts);
    for (size_t side = 0; side < page->side_count; side++)
        source_counts_add(&counts, &page->profiles[side], side);
    source_counts_finish(&counts);
    output_printf(&view->output, "\"context\":%ju,\"files\":[", (uintmax_t)view->context);
    for (size_t i = 0; i < counts.files.count; i++) {
        give_lines_to_functions(page, &counts.files.items[i], i);
        if (i < view->limit) {
            start_item(&view->output.buffer, i);
            write_file(view, &counts.files.items[i]);
        }
    }
    output_printf(&view->output, "],\n");
    source_counts_deinit(&counts);
}

static void find_shared_titles(struct page *page)
{
    struct title_holder {
        uint64_t key; /* The title's hash. */
        struct page_function *function;
    };
    struct table holders = TABLE_OF(struct title_holder);

    TABLE_EACH(struct page_function, function, &page->functions) {
        uint64_t hash = guid_of(text_of(display_name(&page->view->names, function->key)));
        struct title_holder *holder = table_insert(&holders, &hash);

        if (holder->function)
            holder->function->shares_title = function->shares_title = true;
        holder->function = function;
    }
    table_deinit(&holders);
}

static enum no_source why_no_source(const struct page *page, const struct page_function *function)
{
    if (page->profiles[0].instrumented && page->profiles[page->side_count - 1].instrumented)
        return IS_INSTRUMENTED;
    if (function->past_limit)
        return PAST_LIMIT;
    if (!function->has_own_counts)
        return NO_OWN_COUNTS;
    return page->profiles[0].binaries->binaries.count ? NOT_IN_BINARY : NO_BINARY;
}

static void write_function(const struct page *page, const struct page_function *function,
                           struct display_names *full_names)
{
    enum { LONGEST_FULL_NAME = 2000 };
    struct buffer *out = &page->view->output.buffer;
    const char *title = display_name(&page->view->names, function->key);
    bool in_full = function->shares_title && function->has_own_counts;
    const char *full = in_full ? display_name(full_names, function->key) : title;

    buffer_printf(out, "{\"hash\":%u,\"title\":", (unsigned)function->key->guid);
    add_string(out, text_of(title));
    if (strcmp(full, title) != 0) {
        buffer_add_string(out, ",\"fullName\":");
        add_string(out, (struct text){full, strnlen(full, LONGEST_FULL_NAME)});
    }
    if (function->lines.size) {
        buffer_add_string(out, ",\"lines\":[");
        buffer_add_text(out, buffer_text(&function->lines));
        buffer_add_char(out, ']');
    } else {
        buffer_printf(out, ",\"noSource\":%d", why_no_source(page, function));
    }
    output_printf(&page->view->output, "}\n");
}

/* Last, since the other parts add to the functions. */
static void write_functions(struct page *page)
{
    struct display_names full_names = {page->view->names.keys, .with_parameters = true};
    struct buffer *out = &page->view->output.buffer;

    find_shared_titles(page);
    buffer_add_string(out, "\"reasons\":[");
    for (size_t i = 0; i < COUNT_OF(no_source_reasons); i++) {
        start_item(out, i);
        add_string(out, text_of(no_source_reasons[i]));
    }
    buffer_add_string(out, "],\n\"functions\":[");
    TABLE_EACH(struct page_function, function, &page->functions) {
        start_item(out, function != page->functions.entries);
        write_function(page, function, &full_names);
        buffer_deinit(&function->lines);
    }
    buffer_add_char(out, ']');
    display_names_deinit(&full_names);
}

void show_page(struct view *view, struct loaded_profile *profiles, char *const *paths, size_t count)
{
    struct page page = {view, profiles, count, TABLE_OF(struct page_function)};

    output_printf(&view->output, "%s<script type=\"application/json\" id=\"data\">{", page_html);
    write_profiles(&page, paths);
    write_nodes(&page);
    write_calls(&page);
    write_files(&page);
    write_functions(&page);
    output_printf(&view->output, "}</script>\n<script>\n%s</script>\n", page_script);
    table_deinit(&page.functions);
}
