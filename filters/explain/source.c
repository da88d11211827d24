/* Source files with counts beside the lines. */
#include "common/base/count.h"
#include "filters/explain/source_text.h"

static void add_source_text(struct buffer *out, struct text text)
{
    for (struct text before; text_split(text, '\t', &before, &text);) {
        add_printable(out, before, "");
        buffer_add_char(out, '\t');
    }
    add_printable(out, text, "");
}

static void print_line(struct view *view, const struct excerpt_line *line, bool has_text)
{
    struct buffer *out = &view->output.buffer;
    uint64_t sum = 0;

    ARRAY_EACH(counted, &line->counted)
        sum = count_add(sum, counted->counts[0]);
    if (line->counted.count)
        buffer_printf(out, "%14ju", (uintmax_t)sum);
    else
        buffer_printf(out, "%14s", "");
    buffer_printf(out, " %6ju | ", (uintmax_t)line->number);
    if (has_text || !line->counted.count) {
        add_source_text(out, line->text);
    } else {
        buffer_add_string(out, "in ");
        view_add_name(view, line->counted.items[0].key.function);
    }
    output_printf(&view->output, "\n");
}

static void print_file(struct view *view, const struct counted_file *file)
{
    struct excerpt excerpt = excerpt_of(file, view);
    bool has_text = excerpt.content.size > 0;

    add_printable(&view->output.buffer, label_text(file->path), "");
    if (excerpt.note) {
        buffer_add_string(&view->output.buffer, " (");
        add_printable(&view->output.buffer, text_of(excerpt.note), "");
        buffer_add_char(&view->output.buffer, ')');
    }
    output_printf(&view->output, "\n");
    ARRAY_EACH(line, &excerpt.lines) {
        if (has_text && line != excerpt.lines.items && line->number > line[-1].number + 1)
            output_printf(&view->output, "%21s\n", "...");
        print_line(view, line, has_text);
    }
    output_printf(&view->output, "\n");
    excerpt_deinit(&excerpt);
}

void show_source(struct view *view, struct loaded_profile *loaded)
{
    struct source_counts counts;

    if (loaded->instrumented)
        fail("counters have no source lines; llvm-cov shows those of a coverage build");
    source_counts_init(&counts);
    source_counts_add(&counts, loaded, 0);
    source_counts_finish(&counts);
    if (!counts.files.count)
        fail("the profile does not say where its functions are defined; give the profiled binary "
             "with -b");
    for (size_t i = 0; i < MIN(view->limit, counts.files.count); i++)
        print_file(view, &counts.files.items[i]);
    if (counts.without_line[0])
        output_printf(&view->output, "%.1f%% of the counts have no known line.\n",
                      100 * count_share(counts.without_line[0], counts.totals[0]));
    source_counts_deinit(&counts);
}
