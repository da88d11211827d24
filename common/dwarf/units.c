#include "common/dwarf/units.h"

#include "common/base/table.h"
#include "common/dwarf/file_table.h"

#include <dwarf.h>

struct unit_files {
    void *key; /* The unit's entry. */
    struct file_table files;
};

struct unit_table {
    ARRAY(struct unit) units;
    struct range_map map; /* To positions in units. */
    struct line_sections line_sections;
    struct table files; /* Of any unit, also one without code. */
    size_t entries_size, visits;
    const Dwarf_CU *visited;
};

bool die_next_range(struct die_ranges *ranges)
{
    do {
        ranges->position = dwarf_ranges(ranges->die, ranges->position, &ranges->base,
                                        &ranges->start, &ranges->end);
        if (ranges->position < 0)
            binary_fail_dwarf(ranges->binary, "a list of address ranges");
        if (ranges->position == 0)
            return false;
    } while (ranges->start >= ranges->end || is_dropped_address(ranges->start) ||
             !binary_code_at(ranges->binary, ranges->start).size);
    return true;
}

static bool found_entry(struct binary *binary, int status)
{
    if (status < 0)
        binary_fail_dwarf(binary, "a debug entry");
    return status == 0;
}

bool die_first_child(struct binary *binary, Dwarf_Die *parent, Dwarf_Die *child)
{
    return found_entry(binary, dwarf_child(parent, child));
}

bool die_next_sibling(struct binary *binary, Dwarf_Die *die)
{
    return found_entry(binary, dwarf_siblingof(die, die));
}

void die_check_depth(struct binary *binary, unsigned depth)
{
    if (depth > DIE_MAX_DEPTH)
        fail("%s: debug entries nest more than %d deep", binary->path, DIE_MAX_DEPTH);
}

/* libdw 0.188 resolves DWARF 5's references to a supplementary file in the wrong file. */
static bool follow_reference(Dwarf_Attribute *reference, Dwarf_Die *target)
{
    Dwarf_Off offset = 0;

    if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
        return dwarf_formref_die(reference, target) != NULL;
    memcpy(&offset, reference->valp, reference->form == DW_FORM_ref_sup4 ? 4 : 8);
    return dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference->cu)), offset, target) != NULL;
}

bool die_find_holder(Dwarf_Die *die, unsigned name)
{
    enum { LONGEST_CHAIN = 16 };
    Dwarf_Attribute reference;

    for (size_t steps = 0; !dwarf_hasattr(die, name); steps++)
        if (steps == LONGEST_CHAIN ||
            !(dwarf_attr(die, DW_AT_abstract_origin, &reference) ||
              dwarf_attr(die, DW_AT_specification, &reference)) ||
            !follow_reference(&reference, die))
            return false;
    return true;
}

Dwarf_Attribute *die_inherited(const Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute)
{
    Dwarf_Die holder = *die;

    return die_find_holder(&holder, name) ? dwarf_attr(&holder, name, attribute) : NULL;
}

bool die_go_to_type(Dwarf_Die *die)
{
    Dwarf_Attribute reference;

    return die_inherited(die, DW_AT_type, &reference) && follow_reference(&reference, die);
}

const char *die_name(Dwarf_Die *die)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = dwarf_formstring(die_inherited(die, names[i], &attribute));

        if (name && name[0])
            return name;
    }
    return NULL;
}

/* Returns whether the entry has any code. */
static bool map_ranges(struct binary *binary, Dwarf_Die *die, struct range_map *map, size_t value)
{
    struct die_ranges ranges = die_ranges(binary, die);
    size_t before = map->ranges.count;

    while (die_next_range(&ranges))
        range_map_add(map, ranges.start, ranges.end, value);
    return map->ranges.count > before;
}

/* Each visit maps pages around the unit, which would add up to the whole section. */
static void count_visit(struct binary *binary, const Dwarf_CU *unit)
{
    enum { VISITS_KEPT = 32, LARGE_SECTION = 32 << 20 };
    struct unit_table *table = binary->units;

    if (table->entries_size >= LARGE_SECTION && unit != table->visited &&
        ++table->visits % VISITS_KEPT == 0)
        binary_release_debug_section(binary, ".debug_info");
    table->visited = unit;
}

static bool is_unit_tag(int tag)
{
    return tag == DW_TAG_compile_unit || tag == DW_TAG_skeleton_unit ||
           tag == DW_TAG_partial_unit || tag == DW_TAG_type_unit;
}

/* clang writes no .debug_aranges, so the index comes from the units' own entries. */
static void index_units(struct binary *binary, Dwarf *dwarf)
{
    struct unit_table *table = binary->units;
    struct unit unit = {.binary = binary};
    Dwarf_CU *current = NULL;
    uint8_t type;

    while (found_entry(binary,
                       dwarf_get_units(dwarf, current, &current, NULL, &type, &unit.die, NULL))) {
        if (!is_unit_tag(dwarf_tag(&unit.die)))
            fail("%s: a unit does not start with an entry for itself; .debug_abbrev or .debug_info "
                 "is damaged, so copy or build the file again",
                 binary_debug_file(binary)->path);
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            map_ranges(binary, &unit.die, &table->map, table->units.count))
            array_push(&table->units, unit);
        count_visit(binary, current);
    }
    range_map_seal(&table->map);
}

static struct line_sections find_line_sections(struct binary *binary)
{
    return (struct line_sections){
        .name = xasprintf("%s: .debug_line", binary_debug_file(binary)->path),
        .lines = binary_debug_section(binary, ".debug_line"),
        .line_strings = binary_debug_section(binary, ".debug_line_str"),
        .strings = binary_debug_section(binary, ".debug_str"),
    };
}

static void unit_table_free(void *data)
{
    struct unit_table *table = data;

    ARRAY_EACH(unit, &table->units) {
        array_deinit(&unit->subprograms);
        range_map_deinit(&unit->map);
        line_table_deinit(&unit->lines);
    }
    TABLE_EACH(struct unit_files, entry, &table->files)
        file_table_deinit(&entry->files);
    table_deinit(&table->files);
    free(table->line_sections.name);
    array_deinit(&table->units);
    range_map_deinit(&table->map);
}

static struct unit_table *unit_table_of(struct binary *binary)
{
    if (!binary->units) {
        Dwarf *dwarf = binary_dwarf(binary);

        binary->units = binary_attach(binary, sizeof *binary->units, unit_table_free);
        binary->units->files = TABLE_OF(struct unit_files);
        if (dwarf) {
            binary->units->entries_size = binary_debug_section(binary, ".debug_info").size;
            index_units(binary, dwarf);
            binary->units->line_sections = find_line_sections(binary);
        }
    }
    return binary->units;
}

size_t binary_unit_count(struct binary *binary)
{
    return unit_table_of(binary)->units.count;
}

struct unit *binary_unit(struct binary *binary, size_t position)
{
    return &unit_table_of(binary)->units.items[position];
}

struct unit *binary_unit_at(struct binary *binary, uint64_t address)
{
    const struct mapped_range *range = range_map_find(&unit_table_of(binary)->map, address);

    return range ? binary_unit(binary, range->value) : NULL;
}

/* Of a producer such as "GNU C++17 12.2.0 -O2"; 0 if it names none. */
static uint64_t release_in(struct text producer)
{
    uint64_t release;

    for (struct text word, rest; text_take_word(&producer, &word);)
        if (text_split(word, '.', &word, &rest) && text_to_decimal(word, &release))
            return release;
    return 0;
}

static void open_unit(struct unit *unit)
{
    Dwarf_Attribute attribute;
    uint8_t type;

    if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0)
        binary_fail_dwarf(unit->binary, "a unit's header");
    unit->full_die =
        type == DW_UT_skeleton ? binary_split_unit(unit->binary, &unit->die) : unit->die;

    const char *producer =
        dwarf_formstring(dwarf_attr(&unit->full_die, DW_AT_producer, &attribute));

    unit->by_gcc = producer && strncmp(producer, "GNU ", 4) == 0;
    unit->gcc_release = unit->by_gcc ? release_in(text_of(producer)) : 0;
}

static bool may_hold_subprograms(const struct unit *unit, int tag)
{
    switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_subprogram:
    case DW_TAG_lexical_block:
    case DW_TAG_inlined_subroutine:
        return unit->searched == SEARCHED_ALL;
    default:
        return false;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DIE_MAX_DEPTH. */
static void find_subprograms(struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
    struct binary *binary = unit->binary;
    Dwarf_Die die;

    die_check_depth(binary, depth);
    for (bool more = die_first_child(binary, parent, &die); more;
         more = die_next_sibling(binary, &die)) {
        int tag = dwarf_tag(&die);

        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)) &&
            map_ranges(binary, &die, &unit->map, unit->subprograms.count))
            array_push(&unit->subprograms, die);
        if (may_hold_subprograms(unit, tag))
            find_subprograms(unit, &die, depth + 1);
    }
}

/* Most functions are defined at the top or in a namespace, while most entries describe types. So
 * the insides of types and functions are searched only after a miss. */
static void search_unit(struct unit *unit, unsigned extent)
{
    if (unit->searched >= extent)
        return;
    if (unit->searched == SEARCHED_NOTHING)
        open_unit(unit);
    unit->searched = extent;
    unit->subprograms.count = unit->map.ranges.count = 0;
    find_subprograms(unit, &unit->full_die, 0);
    range_map_seal(&unit->map);
}

void unit_find_all_subprograms(struct unit *unit)
{
    count_visit(unit->binary, unit->die.cu);
    search_unit(unit, SEARCHED_ALL);
}

bool binary_subprogram_at(struct binary *binary, uint64_t address, struct subprogram *found)
{
    struct unit *unit = binary_unit_at(binary, address);

    for (unsigned extent = SEARCHED_NAMESPACES; unit && extent <= SEARCHED_ALL; extent++) {
        count_visit(binary, unit->die.cu);
        search_unit(unit, extent);

        const struct mapped_range *range = range_map_find(&unit->map, address);

        if (range) {
            *found = (struct subprogram){unit, unit->subprograms.items[range->value]};
            return true;
        }
    }
    return false;
}

/* False for a unit without a line table. */
static bool read_line_header(struct binary *binary, Dwarf_Die *unit_die, struct line_header *header)
{
    struct unit_table *table = unit_table_of(binary);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;

    if (dwarf_formudata(dwarf_attr(unit_die, DW_AT_stmt_list, &attribute), &offset) != 0)
        return false;
    line_header_read(header, &table->line_sections, offset);
    return true;
}

const struct line_table *unit_lines(struct unit *unit)
{
    struct line_header header;

    if (!unit->lines.sequence_starts.count && read_line_header(unit->binary, &unit->die, &header))
        line_table_read(&unit->lines, &header);
    return &unit->lines;
}

const char *unit_file_name(struct binary *binary, Dwarf_Die *unit_die, uint32_t file)
{
    struct unit_table *table = unit_table_of(binary);
    size_t known = table->files.count;
    struct unit_files *entry = table_insert(&table->files, &unit_die->addr);
    struct line_header header;
    Dwarf_Attribute attribute;

    count_visit(binary, unit_die->cu);
    if (table->files.count > known && read_line_header(binary, unit_die, &header))
        file_table_read(&entry->files, &header, &table->line_sections,
                        dwarf_formstring(dwarf_attr(unit_die, DW_AT_comp_dir, &attribute)));
    return file_table_path(&entry->files, file, &binary->arena);
}
