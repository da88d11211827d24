#include "filters/layout/stale_order.h"

#include "common/base/input.h"
#include "common/base/table.h"
#include "common/stream/parser.h"

/* Names are keyed by their hashes, since a report may give nothing more. */
struct rename {
    uint64_t key, new_name;
};

struct named_symbol {
    uint64_t key;
    const struct symbol *symbol;
};

struct order_carrier {
    struct table renames;
    struct table by_name, by_stem; /* Of struct named_symbol. */
    symbol_array order;
    size_t listed, renamed;
};

static uint64_t parse_name(struct parser *parser, struct text text)
{
    static const struct field_schema field = {FIELD_NAME, offsetof(struct record, function),
                                              "NAME"};

    if (!parser_parse_field(parser, &field, text))
        parser_fail(parser, "invalid name: %.*s", TEXT_SHOWN(text));
    return parser->record.function->guid;
}

static void read_report_line(struct table *renames, struct parser *parser, struct text line)
{
    struct text kind, name, state, new_name;

    if (!text_take_word(&line, &kind) || text_is(kind, "program"))
        return;
    line = text_trim(line);
    if (!text_is(kind, "function") || !text_split(line, '\t', &name, &line) ||
        !text_split(line, '\t', &state, &line) || !text_split(line, '\t', &new_name, &line))
        parser_fail(parser, "this is not a line of the report that match writes with --tsv");
    if (text_is(new_name, "-") || text_equal(name, new_name))
        return;
    uint64_t key = parse_name(parser, name);
    ((struct rename *)table_insert(renames, &key))->new_name = parse_name(parser, new_name);
}

static void read_renames(struct table *renames, const char *path)
{
    struct keys keys = {0};
    struct input input;

    input_open(&input, path);
    struct parser parser = {.keys = &keys, .file = input.name};
    for (struct text line; input_line(&input, &line);) {
        parser.line = input.line;
        read_report_line(renames, &parser, line);
    }
    if (!input.line)
        fail("%s: the report is empty", input.name);
    parser_deinit(&parser);
    input_close(&input);
    keys_deinit(&keys);
}

/* Compilers add suffixes such as .llvm.N and .isra.0, which change from build to build. The key of
 * a cold part differs from that of its function. */
static uint64_t stem_key(uint64_t stem, const char *symbol)
{
    return stem + (strstr(symbol, ".cold") != NULL);
}

static void add_symbol(struct table *symbols, uint64_t key, const struct symbol *symbol)
{
    struct named_symbol *entry = table_insert(symbols, &key);

    if (!entry->symbol)
        entry->symbol = symbol;
}

static void index_symbols(struct order_carrier *carrier, struct binary *binary)
{
    struct symbol_list symbols = binary_symbols(binary);

    ARRAY_EACH(symbol, &symbols) {
        add_symbol(&carrier->by_name, guid_of(text_of(symbol->name)), symbol);
        add_symbol(&carrier->by_stem, stem_key(guid_of(symbol_stem(symbol->name)), symbol->name),
                   symbol);
    }
}

static const struct symbol *find_symbol(const struct table *symbols, uint64_t key)
{
    const struct named_symbol *entry = table_find(symbols, &key);

    return entry ? entry->symbol : NULL;
}

static void carry_symbol(struct order_carrier *carrier, const char *name)
{
    uint64_t stem = guid_of(symbol_stem(name));
    const struct rename *rename = table_find(&carrier->renames, &stem);
    const struct symbol *symbol = find_symbol(&carrier->by_name, guid_of(text_of(name)));

    if (!symbol && rename) {
        symbol = find_symbol(&carrier->by_stem, stem_key(rename->new_name, name));
        carrier->renamed += symbol != NULL;
    }
    if (!symbol)
        symbol = find_symbol(&carrier->by_stem, stem_key(stem, name));
    if (symbol)
        array_push(&carrier->order, symbol);
    carrier->listed++;
}

static void read_order(struct order_carrier *carrier, const char *path)
{
    struct input input;

    input_open(&input, path);
    for (struct text line; input_line(&input, &line);) {
        line = text_trim(line);
        if (!line.size || line.data[0] == '#')
            continue;
        if (memchr(line.data, '\t', line.size))
            input_fail(&input, "--carry reads a symbol order, with one symbol on each line");
        char *name = xasprintf("%.*s", (int)line.size, line.data);
        carry_symbol(carrier, name);
        free(name);
    }
    input_close(&input);
}

symbol_array carry_order(struct binary *binary, const struct cli *cli, const char *renames)
{
    struct order_carrier carrier = {TABLE_OF(struct rename), TABLE_OF(struct named_symbol),
                                    .by_stem = TABLE_OF(struct named_symbol)};

    index_symbols(&carrier, binary);
    if (renames)
        read_renames(&carrier.renames, renames);
    for (size_t i = 0; i < MAX(cli->operand_count, 1); i++)
        read_order(&carrier, cli->operands[i]);
    if (!carrier.order.count)
        fail("%s has none of the %zu symbols in the order; give an order that -f symbols wrote for "
             "this program",
             binary->path, carrier.listed);
    if (carrier.renamed || carrier.order.count < carrier.listed)
        remark("of %zu symbols, %zu were renamed and %zu are gone", carrier.listed, carrier.renamed,
               carrier.listed - carrier.order.count);
    table_deinit(&carrier.renames);
    table_deinit(&carrier.by_name);
    table_deinit(&carrier.by_stem);
    return carrier.order;
}
