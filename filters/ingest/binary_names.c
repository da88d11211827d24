#include "filters/ingest/binary_names.h"

#include "common/dwarf/units.h"
#include "common/probes/probes.h"

#include <dwarf.h>

struct name_visitor {
    struct binary *binary;
    void (*visit)(void *state, struct text name);
    void *state;
};

static void offer(const struct name_visitor *visitor, const char *name)
{
    if (name && name[0])
        visitor->visit(visitor->state, text_of(name));
}

/* Imported functions and vtables can be targets, so no kind of symbol is passed over. */
static void visit_symbols(const struct name_visitor *visitor, const struct elf_file *file,
                          uint32_t type)
{
    for (struct elf_symbols walk = elf_file_symbols(file, type); elf_next_symbol(&walk);)
        offer(visitor, walk.name);
}

static void visit_inlinees(const struct name_visitor *visitor, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;

    die_check_depth(visitor->binary, depth);
    for (bool more = die_first_child(visitor->binary, parent, &die); more;
         more = die_next_sibling(visitor->binary, &die)) {
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            offer(visitor, die_name(&die));
        visit_inlinees(visitor, &die, depth + 1);
    }
}

void binary_visit_names(struct binary *binary, void (*visit)(void *state, struct text name),
                        void *state)
{
    const struct name_visitor visitor = {binary, visit, state};
    struct probe_descriptor_list descriptors = binary_probe_descriptors(binary);

    visit_symbols(&visitor, &binary->file, SHT_DYNSYM);
    visit_symbols(&visitor, &binary->file, SHT_SYMTAB);
    if (binary_debug_file(binary) != &binary->file)
        visit_symbols(&visitor, binary_debug_file(binary), SHT_SYMTAB);
    for (size_t i = 0; i < descriptors.count; i++)
        if (descriptors.items[i].name.size)
            visit(state, descriptors.items[i].name);
    for (size_t i = 0; i < binary_unit_count(binary); i++) {
        struct unit *unit = binary_unit(binary, i);

        unit_find_all_subprograms(unit);
        ARRAY_EACH(die, &unit->subprograms) {
            offer(&visitor, die_name(die));
            visit_inlinees(&visitor, die, 0);
        }
    }
}
