/* Source files with counts beside the lines. */
#include "common/base/count.h"
#include "filters/explain/listing.h"

static void add_source_text(struct buffer *out, struct text text)
{
    for (struct text before; text_split(text, '\t', &before, &text);) {
        add_printable(out, before, "");
        buffer_add_char(out, '\t');
    }
    add_printable(out, text, "");
}

static void print_line(struct view *view, const struct shown_line *line, bool has_text)
{
    struct buffer *out = &view->output.buffer;

    if (line->counted)
        buffer_printf(out, "%14ju", (uintmax_t)line->counted->counts[0]);
    else
        buffer_printf(out, "%14s", "");
    buffer_printf(out, " %6ju | ", (uintmax_t)line->number);
    if (has_text || !line->counted) {
        add_source_text(out, line->text);
    } else {
        buffer_add_string(out, "in ");
        view_add_title(view, line->counted->function);
    }
    output_printf(&view->output, "\n");
}

static void print_file(struct view *view, const struct counted_file *file)
{
    struct excerpt excerpt = excerpt_of(file, view);
    bool has_text = excerpt.content.size > 0;

    add_printable(&view->output.buffer, label_text(file->path), "");
    if (excerpt.problem)
        output_printf(&view->output, " (%s; see --path-map)", excerpt.problem);
    output_printf(&view->output, "\n");
    ARRAY_EACH(line, &excerpt.lines) {
        if (has_text && line != excerpt.lines.items && line->number > line[-1].number + 1)
            output_printf(&view->output, "%21s\n", "...");
        print_line(view, line, has_text);
    }
    output_printf(&view->output, "\n");
    excerpt_deinit(&excerpt);
}

void show_source(struct view *view, struct subject *subject)
{
    struct listing listing;

    if (subject->instrumented)
        fail("counters have no source lines; llvm-cov shows those of a coverage build");
    listing_init(&listing);
    listing_add(&listing, subject, 0);
    listing_finish(&listing);
    if (!listing.files.count)
        fail("the profile does not say where its functions are defined; give the profiled binary "
             "with -b");
    for (size_t i = 0; i < MIN(view->limit, listing.files.count); i++)
        print_file(view, &listing.files.items[i]);
    if (listing.unplaced[0])
        output_printf(&view->output, "%.1f%% of the counts have no known line.\n",
                      100 * count_share(listing.unplaced[0], listing.totals[0]));
    listing_deinit(&listing);
}
