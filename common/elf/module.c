#include "common/elf/module.h"

#include "common/elf/elf_image.h"

enum { MAX_MODULE_SIZE = 1 << 30, UNDEFINED_SPACING = 16 };

bool elf_file_is_module(const struct elf_file *file)
{
    if (file->header->e_type != ET_REL)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (strcmp(elf_file_section_name(file, section), ".modinfo") == 0)
            return true;
    return false;
}

/* The kernel puts the code that stays loaded first, in the order of the section table. */
static bool stays_loaded_as_code(const struct elf_image *image, size_t number)
{
    const struct elf_file *file = image->original;
    struct text name = text_of(elf_file_section_name(file, elf_getscn(file->elf, number)));

    return image->sections.items[number].sh_flags & SHF_EXECINSTR &&
           !text_take_prefix(&name, ".init");
}

/* Returns the address after the sections. */
static uint64_t lay_out(struct elf_image *image, bool code, uint64_t address)
{
    for (size_t number = 1; number < image->sections.count; number++) {
        Elf64_Shdr *section = &image->sections.items[number];
        uint64_t alignment = MAX(section->sh_addralign, 1);

        if (!(section->sh_flags & SHF_ALLOC) || stays_loaded_as_code(image, number) != code)
            continue;
        if (MAX(MAX(alignment, section->sh_size), address) > MAX_MODULE_SIZE)
            fail("%s: the module is larger than the limit of 1 GiB", image->original->path);
        section->sh_addr = roundup(address, alignment);
        address = section->sh_addr + section->sh_size;
    }
    return address;
}

static void place_symbols(struct elf_image *image, size_t table, uint64_t free_address)
{
    Elf64_Sym symbol;
    char *stored;

    for (size_t i = 1; (stored = elf_image_at(image, table, i * sizeof symbol, sizeof symbol));
         i++) {
        memcpy(&symbol, stored, sizeof symbol);
        if (symbol.st_shndx == SHN_UNDEF)
            symbol.st_value = roundup(free_address, UNDEFINED_SPACING) + i * UNDEFINED_SPACING;
        else if (symbol.st_shndx < MIN(image->sections.count, SHN_LORESERVE))
            symbol.st_value += image->sections.items[symbol.st_shndx].sh_addr;
        memcpy(stored, &symbol, sizeof symbol);
    }
}

/* The kinds that debug information, branches and jump tables use. The rest only address data. */
static const struct relocation_kind {
    uint16_t machine, type;
    uint8_t size;
    bool relative, branch;
} relocation_kinds[] = {
    {EM_X86_64, R_X86_64_64, 8, false, false},      {EM_X86_64, R_X86_64_32, 4, false, false},
    {EM_X86_64, R_X86_64_32S, 4, false, false},     {EM_X86_64, R_X86_64_PC32, 4, true, false},
    {EM_X86_64, R_X86_64_PLT32, 4, true, false},    {EM_X86_64, R_X86_64_PC64, 8, true, false},
    {EM_AARCH64, R_AARCH64_ABS64, 8, false, false}, {EM_AARCH64, R_AARCH64_ABS32, 4, false, false},
    {EM_AARCH64, R_AARCH64_PREL32, 4, true, false}, {EM_AARCH64, R_AARCH64_PREL64, 8, true, false},
    {EM_AARCH64, R_AARCH64_CALL26, 4, true, true},  {EM_AARCH64, R_AARCH64_JUMP26, 4, true, true},
};

static const struct relocation_kind *kind_of(const struct elf_image *image, uint64_t type)
{
    for (size_t i = 0; i < COUNT_OF(relocation_kinds); i++)
        if (relocation_kinds[i].type == type &&
            relocation_kinds[i].machine == image->header.e_machine)
            return &relocation_kinds[i];
    return NULL;
}

static void relocate(struct elf_image *image, const Elf64_Shdr *table, const Elf64_Rela *relocation)
{
    enum { BRANCH_DISTANCE = (1 << 26) - 1 };
    const struct relocation_kind *kind = kind_of(image, ELF64_R_TYPE(relocation->r_info));
    Elf64_Sym symbol;
    uint32_t word;

    if (!kind)
        return;
    char *place = elf_image_at(image, table->sh_info, relocation->r_offset, kind->size);
    const char *stored = elf_image_at(
        image, table->sh_link, ELF64_R_SYM(relocation->r_info) * sizeof symbol, sizeof symbol);
    if (!place || !stored)
        fail("%s: a relocation of section %u is damaged", image->original->path, table->sh_info);
    memcpy(&symbol, stored, sizeof symbol);
    uint64_t value = symbol.st_value + (uint64_t)relocation->r_addend;
    if (kind->relative)
        value -= image->sections.items[table->sh_info].sh_addr + relocation->r_offset;
    if (kind->branch) {
        memcpy(&word, place, sizeof word);
        value = (word & ~(uint32_t)BRANCH_DISTANCE) | (value >> 2 & BRANCH_DISTANCE);
    }
    memcpy(place, &value, kind->size);
}

static void relocate_section(struct elf_image *image, size_t number)
{
    const Elf64_Shdr *table = &image->sections.items[number];
    Elf64_Rela relocation;
    const char *stored;

    /* A separate debug file has relocations for code that it does not hold. */
    if (!elf_image_at(image, table->sh_info, 0, 0))
        return;
    for (uint64_t at = 0; (stored = elf_image_at(image, number, at, sizeof relocation));
         at += sizeof relocation) {
        memcpy(&relocation, stored, sizeof relocation);
        relocate(image, table, &relocation);
    }
}

void module_link(struct elf_file *file)
{
    struct elf_image image = elf_image_of(file);
    uint64_t end = lay_out(&image, false, lay_out(&image, true, MODULE_BASE));

    for (size_t number = 0; number < image.sections.count; number++)
        if (image.sections.items[number].sh_type == SHT_SYMTAB)
            place_symbols(&image, number, end);
    for (size_t number = 0; number < image.sections.count; number++)
        if (image.sections.items[number].sh_type == SHT_RELA)
            relocate_section(&image, number);
    struct elf_file linked = elf_image_finish(&image);
    elf_file_close(file);
    *file = linked;
}
