#include "common/elf/elf_file.h"

#include "common/base/buffer.h"
#include "common/elf/module.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *map_file(struct elf_file *file, const char *path)
{
    /* Without O_NONBLOCK, a named pipe would be waited for. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        fail_errno("%s", path);
    if (fd < 0)
        return strerror(errno);
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return "not a regular file";
    }
    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (file->elf) {
        file->bytes.data = elf_rawfile(file->elf, &file->bytes.size);
        elf_cntl(file->elf, ELF_C_FDDONE);
    }
    close(fd);
    return file->elf ? NULL : "not a whole ELF file";
}

static bool lies_within(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->bytes.size && size <= file->bytes.size - offset;
}

static const char *read_header(struct elf_file *file)
{
    struct text start = file->bytes;

    if (text_take_prefix(&start, "\3757zXZ") || text_take_prefix(&start, "\x28\xb5\x2f\xfd") ||
        text_take_prefix(&start, "\x1f\x8b"))
        return "a compressed file; unpack it with xz -d, zstd -d or gzip -d";
    if (elf_kind(file->elf) != ELF_K_ELF || !file->bytes.data)
        return "not an ELF file";

    const Elf64_Ehdr *header = elf64_getehdr(file->elf);

    if (!header || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return "only 64-bit little-endian ELF files are supported";
    if (!lies_within(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return "the file is cut short; copy it again";
    /* libelf would hand out pointers to the misaligned tables. */
    if ((header->e_phoff | header->e_shoff) % sizeof(Elf64_Addr))
        return "its ELF header is damaged; copy the file again";
    file->header = header;
    return NULL;
}

static char *read_build_id(Elf *elf)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    struct buffer text = {0};

    if (size <= 0)
        return NULL;
    buffer_add_hex_bytes(&text, bytes, (size_t)size);
    buffer_add_char(&text, '\0');
    return text.data;
}

const char *elf_file_open(struct elf_file *file, const char *path)
{
    *file = (struct elf_file){0};

    const char *problem = map_file(file, path);

    if (!problem)
        problem = read_header(file);
    if (problem) {
        elf_file_close(file);
        return problem;
    }
    file->path = xstrdup(path);
    file->build_id = read_build_id(file->elf);
    if (elf_file_is_module(file))
        module_link(file);
    return NULL;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    free(file->image);
    free(file->path);
    free(file->build_id);
    *file = (struct elf_file){0};
}

const Elf64_Shdr *elf_file_section_header(const struct elf_file *file, Elf_Scn *section)
{
    const Elf64_Shdr *header = elf64_getshdr(section);

    if (!header)
        fail("%s: damaged section header: %s", file->path, elf_errmsg(-1));
    return header;
}

const char *elf_file_section_name(const struct elf_file *file, Elf_Scn *section)
{
    const char *name = NULL;
    size_t names;

    if (elf_getshdrstrndx(file->elf, &names) == 0)
        name = elf_strptr(file->elf, names, elf_file_section_header(file, section)->sh_name);
    return name ? name : "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (elf_file_section_header(file, section)->sh_type != SHT_NOBITS &&
            strcmp(elf_file_section_name(file, section), name) == 0)
            return section;
    return NULL;
}

Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (elf_file_section_header(file, section)->sh_type == type)
            return section;
    return NULL;
}

struct text elf_file_contents(const struct elf_file *file, Elf_Scn *section)
{
    if (!section)
        return text_of("");

    const Elf_Data *data = elf_getdata(section, NULL);

    if (!data)
        fail("%s: damaged section %zu: %s", file->path, elf_ndxscn(section), elf_errmsg(-1));
    return data->d_buf ? (struct text){data->d_buf, data->d_size} : text_of("");
}

struct elf_symbols elf_file_symbols(const struct elf_file *file, uint32_t type)
{
    Elf_Scn *section = elf_file_section_of_type(file, type);
    struct text contents = elf_file_contents(file, section);

    if (contents.size < sizeof(Elf64_Sym))
        return (struct elf_symbols){0};

    const Elf64_Sym *first = (const void *)contents.data;

    return (struct elf_symbols){file, first + 1, first + contents.size / sizeof *first,
                                .strings = elf_file_section_header(file, section)->sh_link};
}

bool elf_next_symbol(struct elf_symbols *walk)
{
    if (walk->next == walk->end)
        return false;
    walk->symbol = walk->next++;
    walk->name = elf_strptr(walk->file->elf, walk->strings, walk->symbol->st_name);
    if (!walk->name)
        fail("%s: a symbol's name is damaged: %s", walk->file->path, elf_errmsg(-1));
    return true;
}

struct text elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    if (!lies_within(file, offset, size))
        return text_of("");
    return (struct text){file->bytes.data + offset, size};
}

bool elf_file_has_code(const struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf_file_section_header(file, section);

        if (header->sh_flags & SHF_EXECINSTR && header->sh_type != SHT_NOBITS)
            return true;
    }
    return false;
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}
