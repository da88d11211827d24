/* Split DWARF in a .dwp package. Private to this folder.
 *
 * libdw 0.188 only opens .dwo files, by the path in a skeleton unit. So a unit is copied from the
 * package to a file in memory, and its skeleton, in a copy of the binary, is given that path. */
#ifndef COMMON_DWARF_DWP_H
#define COMMON_DWARF_DWP_H

#include "common/elf/elf_image.h"

#include <elfutils/libdw.h>

/* NULL if the binary has none. */
struct dwp *dwp_open(const char *binary_path);
void dwp_close(struct dwp *dwp);

/* Prepares the copy of the debug file that libdw is to read. */
void dwp_attach(struct dwp *dwp, struct elf_image *image);

/* Call it before libdw first seeks the skeleton's other half. `name` is the attribute that names
 * that. It does nothing if the package lacks the unit. */
void dwp_offer(struct dwp *dwp, Dwarf_Die *skeleton, Dwarf_Attribute *name);

#endif
