#include "common/binary/imports.h"

void binary_imports(const struct binary *binary, import_array *names)
{
    for (struct elf_symbols walk = elf_file_symbols(&binary->file, SHT_DYNSYM);
         elf_next_symbol(&walk);)
        if (walk.symbol->st_shndx == SHN_UNDEF && walk.name[0])
            array_push(names, walk.name);
}
