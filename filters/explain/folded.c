/* One line for each stack, as flamegraph.pl and speedscope read them. */
#include "filters/explain/tree.h"
#include "filters/explain/views.h"

void show_folded(struct view *view, const struct subject *subject)
{
    struct table tree = TABLE_OF(struct node);
    ARRAY(const struct name *) stack = {0};
    struct buffer *out = &view->output.buffer;

    tree_add(&tree, &subject->profile, 0);
    TABLE_EACH(struct node, leaf, &tree) {
        if (!leaf->own[0])
            continue;
        for (const struct node *node = leaf; node; node = tree_node(&tree, node->key.parent))
            array_push(&stack, node->key.name);
        while (stack.count) {
            add_printable(out, text_of(title_of(&view->titles, stack.items[--stack.count])), ";");
            buffer_add_char(out, stack.count ? ';' : ' ');
        }
        output_printf(&view->output, "%ju\n", (uintmax_t)leaf->own[0]);
    }
    array_deinit(&stack);
    table_deinit(&tree);
}
