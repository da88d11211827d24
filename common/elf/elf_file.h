/* A 64-bit little-endian ELF file, mapped into memory. */
#ifndef COMMON_ELF_ELF_FILE_H
#define COMMON_ELF_ELF_FILE_H

#include "common/base/text.h"

#include <libelf.h>

struct elf_file {
    char *path;     /* Owned. */
    char *build_id; /* Owned; lower-case hexadecimal, or NULL. */
    Elf *elf;
    const Elf64_Ehdr *header;
    struct text bytes; /* The whole file. */
    char *image;       /* Owned: those bytes, if they are a changed copy; else NULL. */
};

/* Returns NULL, or why the file cannot be used, in which case there is nothing to close. A kernel
 * module comes back linked. */
const char *elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* Empty if it has none. */
const char *elf_file_section_name(const struct elf_file *file, Elf_Scn *section);

/* The first section of that name or type that has contents in the file, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type);

/* These fail the program if the file is damaged. A NULL section is empty. */
const Elf64_Shdr *elf_file_section_header(const struct elf_file *file, Elf_Scn *section);
struct text elf_file_contents(const struct elf_file *file, Elf_Scn *section);

/* A walk through a symbol table, which is empty if the file has none of that type. */
struct elf_symbols {
    const struct elf_file *file;
    const Elf64_Sym *next, *end;
    size_t strings;

    const Elf64_Sym *symbol; /* With `name`, set by elf_next_symbol. */
    const char *name;
};

struct elf_symbols elf_file_symbols(const struct elf_file *file, uint32_t type);
bool elf_next_symbol(struct elf_symbols *walk);

/* Empty unless all of them are in the file. */
struct text elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size);

/* A separate debug file has none. */
bool elf_file_has_code(const struct elf_file *file);
bool elf_file_has_dwarf(const struct elf_file *file);

#endif
