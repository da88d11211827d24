/* Linux kernel modules, which are relocatable files. */
#ifndef COMMON_ELF_MODULE_H
#define COMMON_ELF_MODULE_H

#include "common/elf/elf_file.h"

/* Where a linked module's code starts. Not 0, which debug information uses for dropped code. */
enum { MODULE_BASE = 0x10000 };

bool elf_file_is_module(const struct elf_file *file);

/* Replaces the file with a copy that is laid out as the kernel would load it at MODULE_BASE. Each
 * undefined symbol gets an address of its own, beyond the sections. */
void module_link(struct elf_file *file);

#endif
