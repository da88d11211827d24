#include "common/dwarf/dwp.h"

#include "common/base/cursor.h"
#include "common/base/output.h"
#include "common/base/table.h"
#include "common/elf/search.h"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* By the index's column ids. In its version 2, id 8 holds macros instead. */
static const char *const column_sections[] = {[DW_SECT_INFO] = ".debug_info.dwo",
                                              [DW_SECT_ABBREV] = ".debug_abbrev.dwo",
                                              [DW_SECT_STR_OFFSETS] = ".debug_str_offsets.dwo",
                                              [DW_SECT_RNGLISTS] = ".debug_rnglists.dwo"};

struct packed_unit {
    uint64_t key; /* Its id. */
    uint32_t row;
};

struct dwp {
    struct elf_file file;
    struct table units;
    uint32_t version, column_count;
    struct cursor columns, offsets, sizes;

    int fd;               /* Of the unit on offer. */
    uint64_t path_offset; /* Of that descriptor's path, in the copy's .debug_str. */
};

static struct cursor section_cursor(const struct dwp *dwp, const char *name)
{
    const struct elf_file *file = &dwp->file;
    struct text contents = elf_file_contents(file, elf_file_section(file, name));

    return cursor_over(file->path, contents.data, contents.size);
}

static void read_index(struct dwp *dwp)
{
    struct cursor index = section_cursor(dwp, ".debug_cu_index");

    dwp->version = cursor_u32(&index, "the unit index's version");
    if (dwp->version != 2 && dwp->version != 5)
        cursor_fail(&index, "unknown version of the unit index; pack it again with llvm-dwp");
    dwp->column_count = cursor_u32(&index, "the number of columns");
    uint64_t rows = cursor_u32(&index, "the number of units");
    uint64_t slots = cursor_u32(&index, "the number of slots");
    struct cursor ids = cursor_take(&index, slots * 8, "the units' ids");
    while (cursor_left(&ids)) {
        struct packed_unit unit = {cursor_u64(&ids, "an id"), cursor_u32(&index, "a unit's row")};

        if (unit.row)
            *(struct packed_unit *)table_insert(&dwp->units, &unit) = unit;
    }
    dwp->columns = cursor_take(&index, dwp->column_count * UINT64_C(4), "the columns");
    size_t cells = cursor_check_count(&index, rows * dwp->column_count, 8, "the units");
    dwp->offsets = cursor_take(&index, cells * 4, "the offsets");
    dwp->sizes = cursor_take(&index, cells * 4, "the sizes");
}

static int new_memory_file(void)
{
    int fd = memfd_create("dwo", MFD_CLOEXEC);

    if (fd < 0)
        fail_errno("cannot make a file in memory for a split unit");
    return fd;
}

struct dwp *dwp_open(const char *binary_path)
{
    char *real = realpath(binary_path, NULL);
    char *name = xasprintf("%s.dwp", basename(real ? real : binary_path));
    struct search search = {SEEK_SHARED_DEBUG_INFO, .beside = binary_path, .name = name};
    bool found = search_run(&search);

    free(search.mismatch);
    free(name);
    free(real);
    if (!found)
        return NULL;
    struct dwp *dwp = xmalloc(sizeof *dwp);
    *dwp = (struct dwp){search.found, TABLE_OF(struct packed_unit), .fd = new_memory_file()};
    if (elf_file_compression(&search.found)) {
        struct elf_image image = elf_image_of(&search.found);

        dwp->file = elf_image_finish(&image);
        elf_file_close(&search.found);
    }
    read_index(dwp);
    return dwp;
}

void dwp_close(struct dwp *dwp)
{
    if (!dwp)
        return;
    close(dwp->fd);
    table_deinit(&dwp->units);
    elf_file_close(&dwp->file);
    free(dwp);
}

void dwp_attach(struct dwp *dwp, struct elf_image *image)
{
    size_t number = elf_ndxscn(elf_file_section(image->original, ".debug_str"));
    struct buffer strings = {0};

    if (!number || !elf_image_at(image, number, 0, 0))
        return;
    Elf64_Shdr *section = &image->sections.items[number];
    buffer_add(&strings, elf_image_at(image, number, 0, 0), section->sh_size);
    dwp->path_offset = strings.size;
    buffer_printf(&strings, "/proc/self/fd/%d%c", dwp->fd, '\0');
    section->sh_offset = image->bytes.size;
    section->sh_size = strings.size;
    buffer_add_text(&image->bytes, buffer_text(&strings));
    buffer_deinit(&strings);
}

/* Where the copy holds the string's offset; NULL for a form that cannot be redirected. */
static void *string_slot(Dwarf_Die *skeleton, Dwarf_Attribute *name, size_t offset_size)
{
    struct elf_file file = {.path = "", .elf = dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu))};
    struct text slots = elf_file_contents(&file, elf_file_section(&file, ".debug_str_offsets"));
    Dwarf_Attribute attribute;
    Dwarf_Word base, index = 0;

    if (name->form == DW_FORM_strp)
        return name->valp;
    if (name->form < DW_FORM_strx1 || name->form > DW_FORM_strx4 ||
        dwarf_formudata(dwarf_attr(skeleton, DW_AT_str_offsets_base, &attribute), &base) != 0)
        return NULL;
    memcpy(&index, name->valp, name->form - DW_FORM_strx1 + 1);
    if (base > slots.size || index >= (slots.size - base) / offset_size)
        return NULL;
    return (char *)slots.data + base + index * offset_size;
}

static uint32_t cell(struct cursor table, uint64_t position)
{
    cursor_bytes(&table, position * 4, "the unit's row");
    return cursor_u32(&table, "a unit's place");
}

struct dwo {
    struct elf_image image;
    struct buffer names;
};

static void add_section(struct dwo *dwo, const char *name, struct text contents)
{
    array_push(&dwo->image.sections, (Elf64_Shdr){.sh_name = (uint32_t)dwo->names.size,
                                                  .sh_type = SHT_PROGBITS,
                                                  .sh_offset = dwo->image.bytes.size,
                                                  .sh_size = contents.size,
                                                  .sh_addralign = 1});
    buffer_add(&dwo->names, name, strlen(name) + 1);
    buffer_add_text(&dwo->image.bytes, contents);
}

/* The package has one table of strings for all units, of which this copies the unit's. */
static void add_strings(struct dwo *dwo, const struct dwp *dwp, struct cursor offsets,
                        size_t offset_size)
{
    struct cursor all = section_cursor(dwp, ".debug_str.dwo");
    size_t header_size = dwp->version >= 5 ? 2 * offset_size : 0;
    struct buffer own = {0}, own_offsets = {0};

    buffer_add(&own_offsets, cursor_bytes(&offsets, header_size, "a header"), header_size);
    while (cursor_left(&offsets)) {
        uint64_t offset = 0;

        memcpy(&offset, cursor_bytes(&offsets, offset_size, "a string's offset"), offset_size);
        cursor_seek(&all, offset, "a string");
        struct text string = cursor_string(&all, "a string");
        buffer_add(&own_offsets, &own.size, offset_size);
        buffer_add(&own, string.data, string.size + 1);
    }
    add_section(dwo, ".debug_str.dwo", buffer_text(&own));
    add_section(dwo, column_sections[DW_SECT_STR_OFFSETS], buffer_text(&own_offsets));
    buffer_deinit(&own);
    buffer_deinit(&own_offsets);
}

static void add_contributions(struct dwo *dwo, const struct dwp *dwp, uint32_t row,
                              size_t offset_size)
{
    unsigned seen = dwp->version < 5 ? 1U << DW_SECT_RNGLISTS : 0;

    for (uint64_t column = 0; column < dwp->column_count; column++) {
        uint64_t position = (uint64_t)(row - 1) * dwp->column_count + column;
        uint32_t id = cell(dwp->columns, column), size = cell(dwp->sizes, position);

        if (id >= COUNT_OF(column_sections) || !column_sections[id] || seen & 1U << id || !size)
            continue;
        seen |= 1U << id;
        struct cursor section = section_cursor(dwp, column_sections[id]);
        cursor_seek(&section, cell(dwp->offsets, position), column_sections[id]);
        if (id == DW_SECT_STR_OFFSETS)
            add_strings(dwo, dwp, cursor_take(&section, size, "offsets"), offset_size);
        else
            add_section(dwo, column_sections[id],
                        (struct text){(const char *)cursor_bytes(&section, size, "a unit"), size});
    }
}

static void unpack(struct dwp *dwp, uint32_t row, size_t offset_size)
{
    struct dwo dwo = {.image = {&dwp->file, .header = *dwp->file.header}};

    buffer_add(&dwo.image.bytes, &dwo.image.header, sizeof dwo.image.header);
    array_push(&dwo.image.sections, (Elf64_Shdr){0});
    buffer_add_char(&dwo.names, '\0');
    add_contributions(&dwo, dwp, row, offset_size);
    array_push(&dwo.image.sections, (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                                 .sh_offset = dwo.image.bytes.size,
                                                 .sh_size = dwo.names.size});
    buffer_add_text(&dwo.image.bytes, buffer_text(&dwo.names));
    dwo.image.header.e_shnum = (uint16_t)dwo.image.sections.count;
    dwo.image.header.e_shstrndx = dwo.image.header.e_shnum - 1;

    struct elf_file file = elf_image_finish(&dwo.image);
    int fd = new_memory_file();
    write_all(fd, file.bytes, "a file in memory");
    if (dup3(fd, dwp->fd, O_CLOEXEC) < 0)
        fail_errno("dup3");
    close(fd);
    elf_file_close(&file);
    buffer_deinit(&dwo.names);
}

void dwp_offer(struct dwp *dwp, Dwarf_Die *skeleton, Dwarf_Attribute *name)
{
    uint8_t offset_size;
    uint64_t id;

    if (!dwp->path_offset ||
        dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, &offset_size) != 0)
        return;
    const struct packed_unit *unit = table_find(&dwp->units, &id);
    void *slot = unit ? string_slot(skeleton, name, offset_size) : NULL;
    if (!slot)
        return;
    unpack(dwp, unit->row, offset_size);
    memcpy(slot, &dwp->path_offset, offset_size);
}
