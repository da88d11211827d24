/* In DWARF 4, libdw 0.188 takes a unit for the skeleton of a split one only if it has no children,
 * but -fsplit-dwarf-inlining gives it some. They repeat what the .dwo file says, so a copy of the
 * file can hide them. Private to this folder. */
#ifndef COMMON_DWARF_SKELETONS_H
#define COMMON_DWARF_SKELETONS_H

#include "common/base/array.h"
#include "common/base/cursor.h"

typedef ARRAY(size_t) offset_array;

/* Appends the offset in .debug_abbrev of each byte that says that a skeleton has children. */
void find_skeletons_with_children(struct cursor abbreviations, offset_array *offsets);

#endif
