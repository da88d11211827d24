#include "common/code/source.h"

#include "common/dwarf/discriminator.h"
#include "common/dwarf/units.h"

#include <dwarf.h>

enum {
    NO_SCOPE = -1,
    OFFSET_MASK = 0xffff,
    ATTRIBUTE_DISCRIMINATOR = 0x2136, /* DW_AT_GNU_discriminator, which dwarf.h lacks. */
};

/* A scope whose caller is still known by number, since the array grows. */
struct draft_dwarf_scope {
    Dwarf_Die die;
    int64_t caller;
};

struct source_reader {
    struct binary *binary;
    struct instruction_list instructions;
    enum discriminator_scheme scheme;
    bool by_gcc;
    const struct line_table *table;
    uint64_t entry;
    ARRAY(struct draft_dwarf_scope) drafts;
    int64_t *innermost; /* For each instruction, a position in drafts or NO_SCOPE. */
};

bool binary_has_debug_info(struct binary *binary)
{
    return binary_unit_count(binary) > 0;
}

void binary_require_debug_info(struct binary *binary)
{
    if (!binary_has_debug_info(binary))
        binary_fail_without_dwarf(binary);
}

static const char *keep_canonical(struct binary *binary, const char *name)
{
    struct text canonical = canonical_name(name);

    return name[canonical.size] ? arena_copy(&binary->arena, name, canonical.size) : name;
}

static uint32_t number_in(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;

    return attribute && dwarf_formudata(attribute, &number) == 0 ? (uint32_t)number : 0;
}

/* Adds a scope and gives it its instructions, which its own inlinees then take over in part. */
static int64_t add_scope(struct source_reader *reader, Dwarf_Die *die, int64_t caller)
{
    struct die_ranges ranges = die_ranges(reader->binary, die);
    struct instruction_list list = reader->instructions;
    int64_t number = (int64_t)reader->drafts.count;

    while (die_next_range(&ranges))
        for (size_t i = COUNT_BELOW(ranges.start, list);
             i < list.count && list.items[i].address < ranges.end; i++)
            reader->innermost[i] = number;
    array_push(&reader->drafts, (struct draft_dwarf_scope){*die, caller});
    return number;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DIE_MAX_DEPTH. */
static void add_inlinees(struct source_reader *reader, Dwarf_Die *parent, int64_t caller,
                         unsigned depth)
{
    Dwarf_Die die;

    die_check_depth(reader->binary, depth);
    for (bool more = die_first_child(reader->binary, parent, &die); more;
         more = die_next_sibling(reader->binary, &die)) {
        int tag = dwarf_tag(&die);

        if (tag == DW_TAG_inlined_subroutine)
            add_inlinees(reader, &die, add_scope(reader, &die, caller), depth + 1);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                 tag == DW_TAG_catch_block)
            add_inlinees(reader, &die, caller, depth + 1);
    }
}

static struct source_line line_in(const struct source_reader *reader,
                                  const struct inline_scope *scope, struct line_row row)
{
    struct discriminator decoded = discriminator_decode(row.discriminator, reader->scheme);

    return (struct source_line){.scope = scope,
                                .line = row.line,
                                .file = row.file,
                                .offset = (row.line - scope->first_line) & OFFSET_MASK,
                                .discriminator = decoded.base,
                                .factor = decoded.factor,
                                .column = row.column,
                                .probe = discriminator_probe(row.discriminator)};
}

static struct line_row call_site_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;

    return (struct line_row){
        .line = number_in(dwarf_attr(die, DW_AT_call_line, &attribute)),
        .file = number_in(dwarf_attr(die, DW_AT_call_file, &attribute)),
        .column = (uint16_t)number_in(dwarf_attr(die, DW_AT_call_column, &attribute)),
        .discriminator = number_in(dwarf_attr(die, ATTRIBUTE_DISCRIMINATOR, &attribute)),
    };
}

static uint32_t declared_line(const Dwarf_Die *die)
{
    Dwarf_Attribute attribute;

    return number_in(die_inherited(die, DW_AT_decl_line, &attribute));
}

/* libdw knows no entry's parent, so this follows the type of `this`. */
static bool find_class_of(struct binary *binary, Dwarf_Die *method, Dwarf_Die *class)
{
    enum { LONGEST_CHAIN = 8 };
    bool found = die_first_child(binary, method, class);

    while (found && dwarf_tag(class) != DW_TAG_formal_parameter)
        found = die_next_sibling(binary, class);
    found = found && dwarf_hasattr(class, DW_AT_artificial);
    for (size_t steps = 0; found && steps < LONGEST_CHAIN && die_go_to_type(class); steps++)
        if (dwarf_tag(class) == DW_TAG_structure_type || dwarf_tag(class) == DW_TAG_class_type)
            return true;
    return false;
}

/* GCC counts a member that it generated from its class. For a lambda that is the opening bracket,
 * but the closure type has the line of the closing one, and its members those of the captures. */
static uint32_t class_line(struct binary *binary, Dwarf_Die function)
{
    Dwarf_Die class, member;

    if (!die_find_holder(&function, DW_AT_artificial) || !find_class_of(binary, &function, &class))
        return 0;

    uint32_t line = declared_line(&class);

    for (bool more = !dwarf_hasattr(&class, DW_AT_name) && die_first_child(binary, &class, &member);
         more; more = die_next_sibling(binary, &member))
        if (dwarf_tag(&member) == DW_TAG_member && declared_line(&member))
            line = MIN(line, declared_line(&member));
    return line;
}

/* The line at which a scope's code opens. Out of line that is the first row of its entry, and
 * inlined the lowest line among its own instructions. */
static uint32_t opening_line(const struct source_reader *reader, size_t scope)
{
    const struct line_row *row = NULL;
    uint32_t lowest = 0;

    if (scope == 0) {
        row = line_table_find(reader->table, reader->entry, 0, NULL);
        return row ? line_table_first_at(reader->table, row)->line : 0;
    }
    for (size_t i = 0; i < reader->instructions.count; i++)
        if (reader->innermost[i] == (int64_t)scope &&
            (row = line_table_find(reader->table, reader->instructions.items[i].address, 0, row)) &&
            row->line)
            lowest = lowest ? MIN(lowest, row->line) : row->line;
    return lowest;
}

/* GCC records no line for a function that it generated, such as a lambda, a coroutine's body or an
 * OpenMP region, and yet counts from one. clang counts from 0 there. */
static uint32_t first_line_of(const struct source_reader *reader, size_t scope)
{
    const Dwarf_Die *die = &reader->drafts.items[scope].die;
    uint32_t line = declared_line(die);

    return line || !reader->by_gcc ? line : class_line(reader->binary, *die) ?: opening_line(reader, scope);
}

static struct inline_scope *finish_scopes(const struct source_reader *reader, const char *body_name)
{
    struct inline_scope *scopes =
        arena_alloc(&reader->binary->arena, reader->drafts.count * sizeof *scopes);

    for (size_t i = 0; i < reader->drafts.count; i++) {
        struct draft_dwarf_scope *draft = &reader->drafts.items[i];
        const char *name = i ? die_name(&draft->die) : body_name;

        if (!name)
            fail("%s: a function inlined into %s has no name; the debug information is incomplete",
                 reader->binary->path, body_name);
        scopes[i] = (struct inline_scope){
            .name = text_of(keep_canonical(reader->binary, name)),
            .first_line = first_line_of(reader, i),
            .number = (uint32_t)i,
            .die = draft->die.addr,
        };
        if (draft->caller == NO_SCOPE)
            continue;
        scopes[i].caller = &scopes[draft->caller];
        scopes[i].call = line_in(reader, scopes[i].caller, call_site_of(&draft->die));
        scopes[i].call_site =
            (struct location){scopes[i].call.offset, scopes[i].call.discriminator};
    }
    return scopes;
}

static struct source_line *find_lines(const struct source_reader *reader,
                                      const struct inline_scope *scopes)
{
    struct instruction_list list = reader->instructions;
    struct source_line *lines = arena_alloc(&reader->binary->arena, list.count * sizeof *lines);
    const struct line_row *row = NULL;

    for (size_t i = 0; i < list.count; i++) {
        if (reader->innermost[i] == NO_SCOPE)
            continue;
        row = line_table_find(reader->table, list.items[i].address, scopes->first_line, row);
        lines[i] =
            line_in(reader, &scopes[reader->innermost[i]], row ? *row : (struct line_row){0});
    }
    return lines;
}

static enum discriminator_scheme scheme_of(const struct unit *unit)
{
    enum { FIRST_WITH_LOOKUP = 13, FIRST_WITH_FIELDS = 16 };

    if (unit->gcc_release >= FIRST_WITH_FIELDS)
        return DISCRIMINATORS_GCC_FIELDS;
    if (unit->gcc_release >= FIRST_WITH_LOOKUP)
        return DISCRIMINATORS_GCC_PLAIN;
    if (unit->by_gcc)
        return DISCRIMINATORS_GCC;
    return binary_is_flow_sensitive(unit->binary) ? DISCRIMINATORS_FLOW_SENSITIVE
                                                  : DISCRIMINATORS_LLVM;
}

/* Functions that the compiler made up have no line, and for them that is right. */
static bool lacks_first_line(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;

    return !die_inherited(die, DW_AT_decl_line, &attribute) &&
           !die_inherited(die, DW_AT_artificial, &attribute) &&
           !die_inherited(die, DW_AT_linkage_name, &attribute);
}

static struct function_source *read_source(struct function *function, struct subprogram *subprogram)
{
    struct function_source *source = arena_alloc(&function->binary->arena, sizeof *source);
    struct source_reader reader = {.binary = function->binary,
                                   .instructions = function_instructions(function),
                                   .scheme = scheme_of(subprogram->unit),
                                   .by_gcc = subprogram->unit->by_gcc,
                                   .table = unit_lines(subprogram->unit),
                                   .entry = function->entry};

    reader.innermost = xcalloc(reader.instructions.count, sizeof *reader.innermost);
    for (size_t i = 0; i < reader.instructions.count; i++)
        reader.innermost[i] = NO_SCOPE;
    add_inlinees(&reader, &subprogram->die, add_scope(&reader, &subprogram->die, NO_SCOPE), 0);
    source->unit = subprogram->unit;
    source->by_gcc = subprogram->unit->by_gcc;
    source->gcc_release = (unsigned)subprogram->unit->gcc_release;
    source->scopes.items = finish_scopes(&reader, function_name(function));
    source->scopes.count = reader.drafts.count;
    source->lines = find_lines(&reader, source->scopes.items);
    source->lacks_first_lines = lacks_first_line(&subprogram->die);
    array_deinit(&reader.drafts);
    free(reader.innermost);
    return source;
}

bool function_has_debug_info(struct function *function)
{
    struct subprogram subprogram;

    return binary_subprogram_at(function->binary, function->entry, &subprogram);
}

const struct function_source *function_source(struct function *function)
{
    struct subprogram subprogram;

    if (!function->source_sought &&
        binary_subprogram_at(function->binary, function->entry, &subprogram))
        function->source = read_source(function, &subprogram);
    function->source_sought = true;
    return function->source;
}

const struct source_line *function_line_of(struct function *function,
                                           const struct instruction *instruction)
{
    const struct function_source *source = function_source(function);
    const struct source_line *line =
        source ? &source->lines[instruction - function->instructions] : NULL;

    return line && line->scope ? line : NULL;
}

/* GCC records no linkage name for a C++ function that is local to its file. Yet it looks call
 * targets up by no other, and under -flto functions too. */
static const char *name_of_body(struct function *function, struct subprogram *subprogram)
{
    const char *name = die_name(&subprogram->die), *symbol = function->symbol;

    if (name && subprogram->unit->by_gcc && strncmp(name, "_Z", 2) != 0 &&
        strncmp(symbol, "_Z", 2) == 0)
        return arena_copy(&function->binary->arena, symbol, strcspn(symbol, "."));
    return name;
}

const char *function_name(struct function *function)
{
    if (!function->name) {
        struct subprogram subprogram;
        const char *name = binary_subprogram_at(function->binary, function->entry, &subprogram)
                               ? name_of_body(function, &subprogram)
                               : NULL;

        function->name = keep_canonical(function->binary, name ? name : function->symbol);
    }
    return function->name;
}

const struct unit *function_unit(const struct function *function)
{
    return binary_unit_at(function->binary, function->entry);
}

/* A library's version script also makes functions local, so only programs are judged by that. */
bool function_shows_lto(struct function *function)
{
    struct subprogram subprogram;

    if (strstr(function->symbol, ".llvm."))
        return true;
    return function->is_static && !strchr(function->symbol, '.') &&
           function->binary->file.header->e_entry &&
           binary_subprogram_at(function->binary, function->entry, &subprogram) &&
           dwarf_hasattr_integrate(&subprogram.die, DW_AT_external);
}

const char *function_file_name(struct function *function, uint32_t file)
{
    const struct function_source *source = function_source(function);

    return source ? unit_file_name(function->binary, &source->unit->die, file) : NULL;
}

const char *scope_file_name(struct function *function, const struct inline_scope *scope)
{
    Dwarf_Die die, unit_die;
    Dwarf_Attribute attribute;

    /* The file is numbered in the unit of the attribute, which LTO makes another one. */
    if (!dwarf_die_addr_die(binary_dwarf(function->binary), scope->die, &die) ||
        !die_find_holder(&die, DW_AT_decl_file) || !dwarf_attr(&die, DW_AT_decl_file, &attribute) ||
        !dwarf_cu_die(attribute.cu, &unit_die, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    /* dwz's shared file has line tables of its own. */
    if (dwarf_cu_getdwarf(attribute.cu) == dwarf_getalt(binary_dwarf(function->binary)))
        return dwarf_decl_file(&die);
    if (attribute.cu == function->source->unit->full_die.cu)
        unit_die = function->source->unit->die;
    return unit_file_name(function->binary, &unit_die, number_in(&attribute));
}

bool functions_share_unit(struct function *a, struct function *b)
{
    return a->binary == b->binary &&
           binary_unit_at(a->binary, a->entry) == binary_unit_at(b->binary, b->entry);
}
