/* Opens a binary's DWARF with libdw, wherever it is: compressed, split, or shared by dwz. */
#ifndef COMMON_DWARF_DWARF_FILE_H
#define COMMON_DWARF_DWARF_FILE_H

#include "common/elf/binary.h"

#include <elfutils/libdw.h>

/* NULL if there is no debug information. */
Dwarf *binary_dwarf(struct binary *binary);

/* The uncompressed contents of a section such as ".debug_line"; empty if there is none. Needs
 * binary_dwarf to have succeeded. */
struct text binary_debug_section(struct binary *binary, const char *name);
/* Gives back the memory of its pages that are mapped from the disk. It can still be read. */
void binary_release_debug_section(struct binary *binary, const char *name);

/* Fails with libdw's last error. `what` says what was being read. */
_Noreturn void binary_fail_dwarf(struct binary *binary, const char *what);

/* Says what is missing and how to supply it. */
_Noreturn void binary_fail_without_dwarf(struct binary *binary);

/* The entry of a skeleton's other half, from a .dwo file or a package. Fails if there is none. */
Dwarf_Die binary_split_unit(struct binary *binary, Dwarf_Die *skeleton);

#endif
