/* One self-contained page: page.html, the profile as JSON, and page.js, which draws it. */
#include "filters/explain/listing.h"

/* From page_files.S; each ends with a NUL. */
extern const char page_html[], page_js[];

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

static void write_profiles(struct buffer *out, const struct subject *subjects, char *const *names,
                           size_t count)
{
    buffer_add_string(out, "\"profiles\":[");
    for (size_t i = 0; i < count; i++) {
        struct buffer verdict = {0};

        write_verdict(&verdict, &subjects[i]);
        start_item(out, i);
        buffer_add_string(out, "{\"name\":");
        add_string(out, text_of(names[i] ? names[i] : "stdin"));
        buffer_add_string(out, ",\"verdict\":");
        add_string(out, buffer_text(&verdict));
        buffer_add_char(out, '}');
        buffer_deinit(&verdict);
    }
    buffer_add_string(out, "],\n");
}

/* By id. Names that no node has, such as those of a symbol list, are left empty. */
static void write_names(struct view *view, const struct table *tree)
{
    const struct keys *keys = view->titles.keys;
    bool *used = xcalloc(keys->names.count, sizeof *used);
    struct buffer *out = &view->output.buffer;

    TABLE_EACH(struct node, node, tree)
        used[node->key.name->id] = true;
    buffer_add_string(out, "\"names\":[");
    for (size_t id = 0; id < keys->names.count; id++) {
        start_item(out, id);
        add_string(out, text_of(used[id] ? title_of(&view->titles, keys->names.items[id]) : ""));
        output_drain(&view->output);
    }
    buffer_add_string(out, "],\n");
    free(used);
}

/* Four numbers a node: parent, name, and its own count on each side. */
static void write_nodes(struct view *view, const struct table *tree)
{
    output_printf(&view->output, "\"nodes\":[0,-1,0,0");
    TABLE_EACH(struct node, node, tree)
        output_printf(&view->output, ",%ju,%u,%ju,%ju", (uintmax_t)node->key.parent,
                      node->key.name->id, (uintmax_t)node->own[0], (uintmax_t)node->own[1]);
    output_printf(&view->output, "],\n");
}

/* A line is its number and text; then, if it is counted, its function and each side's count. */
static void write_file(struct view *view, const struct counted_file *file)
{
    struct excerpt excerpt = excerpt_of(file, view);
    struct buffer *out = &view->output.buffer;

    buffer_add_string(out, "{\"path\":");
    add_string(out, label_text(file->path));
    buffer_add_string(out, ",\"problem\":");
    add_string(out, text_of(excerpt.problem ? excerpt.problem : ""));
    buffer_add_string(out, ",\"lines\":[");
    ARRAY_EACH(line, &excerpt.lines) {
        start_item(out, (size_t)(line - excerpt.lines.items));
        buffer_printf(out, "[%ju,", (uintmax_t)line->number);
        add_string(out, line->text);
        if (line->counted)
            buffer_printf(out, ",%u,%ju,%ju", line->counted->function->id,
                          (uintmax_t)line->counted->counts[0], (uintmax_t)line->counted->counts[1]);
        output_printf(&view->output, "]");
    }
    buffer_add_string(out, "]}\n");
    excerpt_deinit(&excerpt);
}

static void write_files(struct view *view, const struct listing *listing)
{
    buffer_add_string(&view->output.buffer, "\"files\":[");
    for (size_t i = 0; i < MIN(view->limit, listing->files.count); i++) {
        start_item(&view->output.buffer, i);
        write_file(view, &listing->files.items[i]);
    }
    buffer_add_char(&view->output.buffer, ']');
}

void show_page(struct view *view, struct subject *subjects, char *const *names, size_t count)
{
    struct table tree = TABLE_OF(struct node);
    struct listing listing;

    listing_init(&listing);
    for (size_t side = 0; side < count; side++) {
        listing_add(&listing, &subjects[side], side);
        tree_add(&tree, &subjects[side].profile, side);
    }
    listing_finish(&listing);
    output_printf(&view->output, "%s<script type=\"application/json\" id=\"data\">{", page_html);
    write_profiles(&view->output.buffer, subjects, names, count);
    write_names(view, &tree);
    write_nodes(view, &tree);
    write_files(view, &listing);
    output_printf(&view->output, "}</script>\n<script>\n%s</script>\n", page_js);
    listing_deinit(&listing);
    table_deinit(&tree);
}
