#include "common/binary/imports.h"

void binary_imports(const struct binary *binary, import_array *names)
{
    const struct elf_file *file = &binary->file;
    Elf_Scn *section = elf_file_section_of_type(file, SHT_DYNSYM);

    if (!section)
        return;

    size_t strings = elf_file_section_header(file, section)->sh_link;
    struct text contents = elf_file_contents(file, section);
    const Elf64_Sym *symbols = (const void *)contents.data;

    for (size_t i = 1; i < contents.size / sizeof *symbols; i++) {
        const char *name = elf_strptr(file->elf, strings, symbols[i].st_name);

        if (!name)
            fail("%s: dynamic symbol %zu is damaged: %s", file->path, i, elf_errmsg(-1));
        if (symbols[i].st_shndx == SHN_UNDEF && name[0])
            array_push(names, name);
    }
}
