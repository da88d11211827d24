/* One line for each stack, as flamegraph.pl and speedscope read them. */
#include "filters/explain/call_tree.h"
#include "filters/explain/views.h"

void show_folded(struct view *view, const struct loaded_profile *loaded)
{
    struct table tree = TABLE_OF(struct call_tree_node);
    ARRAY(const struct name *) stack = {0};
    struct buffer *out = &view->output.buffer;

    call_tree_add(&tree, &loaded->profile, 0);
    TABLE_EACH(struct call_tree_node, leaf, &tree) {
        if (!leaf->own[0])
            continue;
        for (const struct call_tree_node *node = leaf; node;
             node = call_tree_at(&tree, node->key.parent))
            array_push(&stack, node->key.name);
        while (stack.count) {
            add_printable(out, text_of(display_name(&view->names, stack.items[--stack.count])),
                          ";");
            buffer_add_char(out, stack.count ? ';' : ' ');
        }
        output_printf(&view->output, "%ju\n", (uintmax_t)leaf->own[0]);
    }
    array_deinit(&stack);
    table_deinit(&tree);
}
