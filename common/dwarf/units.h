/* DWARF compilation units. The first use reads each unit's address ranges;
 * the rest of a unit is read when an address falls into it. */
#ifndef COMMON_DWARF_UNITS_H
#define COMMON_DWARF_UNITS_H

#include "common/dwarf/dwarf_file.h"
#include "common/dwarf/line_table.h"

/* Entries nest deepest through inlining, and then by a few hundred levels. */
enum { DIE_MAX_DEPTH = 4096 };

struct unit {
    struct binary *binary;
    Dwarf_Die die;      /* In split DWARF, the skeleton. */
    Dwarf_Die full_die; /* The one with children; set by the first search. */
    enum { SEARCHED_NOTHING, SEARCHED_NAMESPACES, SEARCHED_ALL } searched;
    bool by_gcc;
    uint64_t gcc_release;         /* Its major version, or 0. */
    ARRAY(Dwarf_Die) subprograms; /* Those with code. */
    struct range_map map;         /* To positions in subprograms. */
    struct line_table lines;
};

struct subprogram {
    struct unit *unit;
    Dwarf_Die die;
};

/* Counts the units that have code. */
size_t binary_unit_count(struct binary *binary);
struct unit *binary_unit(struct binary *binary, size_t position);
/* NULL if there is none. Does not read the unit. */
struct unit *binary_unit_at(struct binary *binary, uint64_t address);

/* False if no function's debug information covers the address. */
bool binary_subprogram_at(struct binary *binary, uint64_t address, struct subprogram *found);

/* Completes unit->subprograms. */
void unit_find_all_subprograms(struct unit *unit);
const struct line_table *unit_lines(struct unit *unit);
/* NULL if the unit's line table has no file of that number. */
const char *unit_file_name(struct binary *binary, Dwarf_Die *unit_die, uint32_t file);

/* The address ranges of an entry, without empty ones and those that the linker dropped. */
struct die_ranges {
    struct binary *binary;
    Dwarf_Die *die;
    ptrdiff_t position;
    Dwarf_Addr base, start, end;
};

static inline struct die_ranges die_ranges(struct binary *binary, Dwarf_Die *die)
{
    return (struct die_ranges){.binary = binary, .die = die};
}

bool die_next_range(struct die_ranges *ranges);

/* These return false at the end of the children. */
bool die_first_child(struct binary *binary, Dwarf_Die *parent, Dwarf_Die *child);
bool die_next_sibling(struct binary *binary, Dwarf_Die *die);

/* Fails beyond DIE_MAX_DEPTH. */
void die_check_depth(struct binary *binary, unsigned depth);

/* Moves to the entry that has the attribute: this one, or what it instantiates or defines. */
bool die_find_holder(Dwarf_Die *die, unsigned name);
/* That attribute, or NULL. */
Dwarf_Attribute *die_inherited(const Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute);
/* Replaces the entry with that of its type, if it has one. */
bool die_go_to_type(Dwarf_Die *die);

/* The linkage name, else the plain name, else NULL; from the entry or what it is an instance of.
 * Never empty. */
const char *die_name(Dwarf_Die *die);

#endif
