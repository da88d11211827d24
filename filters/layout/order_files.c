/* The linkers' order files. */
#include "common/base/table.h"
#include "common/intern/keys.h"
#include "filters/layout/formats.h"

/* The linkers read # as a comment, and gold reads the others as wildcards. */
bool is_listable(const char *name)
{
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c <= ' ' || strchr("#*?[\\", *c))
            return false;
    return true;
}

/* lld makes these to reach far targets, after it has placed everything else. */
static bool is_thunk(const char *name)
{
    struct text rest = text_of(name);

    return text_take_prefix(&rest, "__AArch64") && strstr(name, "Thunk_");
}

struct listed_name {
    uint64_t key; /* Its hash. */
};

/* A linker moves all the static functions of one name, and warns if the name comes again. */
static bool is_new(struct table *listed, const char *name)
{
    uint64_t hash = guid_of(text_of(name));
    size_t known = listed->count;

    table_insert(listed, &hash);
    return listed->count > known;
}

static bool is_wanted(struct table *listed, const char *name)
{
    if (!is_new(listed, name) || is_thunk(name))
        return false;
    if (!is_listable(name))
        remark("left out a function whose name a linker would misread: %.*s",
               (int)strcspn(name, "\r\n"), name);
    return is_listable(name);
}

void write_symbols(struct output *output, const symbol_array *order)
{
    struct table listed = TABLE_OF(struct listed_name);

    ARRAY_EACH(symbol, order)
        if (is_wanted(&listed, (*symbol)->name))
            output_printf(output, "%s\n", (*symbol)->name);
    table_deinit(&listed);
}

/* The linked binary no longer says which section a function had, so all likely ones are written.
 * The cold part of f is in .text.unlikely.f after GCC, and in .text.split.f after clang. */
static void write_sections_of(struct output *output, const struct function *function,
                              const char *name)
{
    struct text whole = text_of(name);

    if (text_take_suffix(&whole, ".cold")) {
        output_printf(output, ".text.unlikely.%.*s\n", (int)whole.size, whole.data);
        output_printf(output, ".text.split.%.*s\n", (int)whole.size, whole.data);
        return;
    }
    output_printf(output, ".text.%s\n.text.hot.%s\n.text.startup.%s\n", name, name, name);
    if (!function || function->range_count == 1)
        output_printf(output, ".text.unlikely.%s\n", name);
}

/* A section has the name of one of its function's aliases. */
void write_sections(struct output *output, struct binary *binary, const symbol_array *order)
{
    struct table listed = TABLE_OF(struct listed_name);

    ARRAY_EACH(symbol, order) {
        struct symbol_list aliases = aliases_of(binary, *symbol);

        ARRAY_EACH(alias, &aliases)
            if (is_wanted(&listed, alias->name))
                write_sections_of(output, binary_function_at(binary, alias->address), alias->name);
    }
    table_deinit(&listed);
}
