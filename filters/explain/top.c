/* The hottest functions, contexts and call targets. */
#include "common/base/count.h"
#include "common/stream/print.h"
#include "filters/explain/call_tree.h"
#include "filters/explain/views.h"

enum { FRAMES_SHOWN = 6 };

/* A function, or a call from one. */
struct top_row {
    struct {
        const struct name *function;
        struct location site;
        const struct name *callee;
    } key;
    uint64_t count;
};

static void add_row(struct table *rows, struct top_row row)
{
    if (!row.count)
        return;
    struct top_row *sum = table_insert(rows, &row);
    sum->count = count_add(sum->count, row.count);
}

static int hottest_row_first(const void *left, const void *right)
{
    const struct top_row *a = left, *b = right;
    int order = COMPARE(b->count, a->count);

    if (!order)
        order = name_compare(a->key.function, b->key.function);
    if (!order)
        order = location_compare(a->key.site, b->key.site);
    return order ? order : name_compare(a->key.callee, b->key.callee);
}

static void print_heading(struct view *view, const char *heading, size_t count)
{
    output_printf(&view->output, "\n%s (%zu of %zu)\n", heading, (size_t)MIN(view->limit, count),
                  count);
}

static void print_count(struct view *view, uint64_t count, uint64_t total)
{
    output_printf(&view->output, "%6.1f%% %14ju  ", 100 * count_share(count, total),
                  (uintmax_t)count);
}

static void print_rows(struct view *view, const char *heading, struct table *rows)
{
    struct buffer *out = &view->output.buffer;
    uint64_t total = 0;

    if (!rows->count)
        return;
    TABLE_EACH(struct top_row, row, rows)
        total = count_add(total, row->count);
    table_sort(rows, hottest_row_first);
    print_heading(view, heading, rows->count);
    for (size_t i = 0; i < MIN(view->limit, rows->count); i++) {
        const struct top_row *row = (const struct top_row *)rows->entries + i;

        print_count(view, row->count, total);
        view_add_name(view, row->key.function);
        if (row->key.callee) {
            buffer_add_char(out, ':');
            print_location(out, row->key.site);
            buffer_add_string(out, " -> ");
            view_add_name(view, row->key.callee);
        }
        buffer_add_char(out, '\n');
    }
}

static int hottest_node_first(const void *left, const void *right)
{
    const struct call_tree_node *a = *(const struct call_tree_node *const *)left;
    const struct call_tree_node *b = *(const struct call_tree_node *const *)right;

    return a->own[0] != b->own[0] ? COMPARE(b->own[0], a->own[0]) : COMPARE(a, b);
}

static void print_callers(struct view *view, const struct table *tree,
                          const struct call_tree_node *node)
{
    for (size_t shown = 0; node; node = call_tree_at(tree, node->key.parent), shown++) {
        buffer_add_string(&view->output.buffer, shown ? " <- " : "");
        if (shown == FRAMES_SHOWN) {
            buffer_add_string(&view->output.buffer, "...");
            break;
        }
        view_add_name(view, node->key.name);
    }
    buffer_add_char(&view->output.buffer, '\n');
}

static void print_contexts(struct view *view, const struct profile *profile)
{
    struct table tree = TABLE_OF(struct call_tree_node);
    ARRAY(const struct call_tree_node *) nodes = {0};
    uint64_t total = 0;
    bool nested = false;

    call_tree_add(&tree, profile, 0);
    TABLE_EACH(struct call_tree_node, node, &tree) {
        total = count_add(total, node->own[0]);
        nested |= node->key.parent != 0;
        if (node->own[0])
            array_push(&nodes, node);
    }
    array_sort(&nodes, hottest_node_first);
    if (nested)
        print_heading(view, "Hottest contexts, innermost first", nodes.count);
    for (size_t i = 0; nested && i < MIN(view->limit, nodes.count); i++) {
        print_count(view, nodes.items[i]->own[0], total);
        print_callers(view, &tree, nodes.items[i]);
    }
    array_deinit(&nodes);
    table_deinit(&tree);
}

static void print_kind(struct view *view, const struct loaded_profile *loaded)
{
    unsigned flags = loaded->profile.flags;
    const char *kind = flags & PROFILE_PROBES ? "A pseudo-probe" : "A line-based";

    output_printf(&view->output, "%s profile%s%s",
                  loaded->instrumented ? "An instrumentation" : kind,
                  flags & PROFILE_CONTEXTS ? " with contexts" : "",
                  flags & PROFILE_PREINLINED ? ", pre-inlined" : "");
    if (loaded->symbolized)
        output_printf(&view->output, ", from %.0f samples",
                      sampling_summarize(&loaded->sampling).samples);
    output_printf(&view->output, ".\n");
}

void show_top(struct view *view, const struct loaded_profile *loaded)
{
    struct table functions = TABLE_OF(struct top_row), calls = TABLE_OF(struct top_row);

    ARRAY_EACH(each, &loaded->profile.all_samples) {
        const struct function_samples *samples = *each;

        add_row(&functions,
                (struct top_row){{.function = samples->name}, function_samples_own_count(samples)});
        if (!(samples->attributes & ATTRIBUTE_COPIED_TO_BASE))
            ARRAY_EACH(call, &samples->targets)
                add_row(&calls,
                        (struct top_row){{samples->name, call->location, call->name}, call->count});
    }
    print_kind(view, loaded);
    print_rows(view, "Hottest functions, by their own lines", &functions);
    print_contexts(view, &loaded->profile);
    print_rows(view, "Hottest call targets", &calls);
    output_printf(&view->output, "\nVerdict\n");
    write_verdict(&view->output.buffer, loaded);
    table_deinit(&functions);
    table_deinit(&calls);
}
