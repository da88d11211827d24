#include "common/elf/binary.h"

#include "common/elf/kernel.h"
#include "common/elf/module.h"
#include "common/elf/search.h"

#include <elfutils/libdwelf.h>

static const char *find_processor(struct binary *binary)
{
    binary->processor = processor_of(binary->file.header->e_machine);
    return binary->processor ? NULL : "only x86-64 and AArch64 code is supported";
}

static const char *add_segment(struct binary *binary, struct segment segment)
{
    if (!elf_file_bytes(&binary->file, segment.offset, segment.size).size)
        return "the file is cut short; copy it again";
    array_push(&binary->segments, segment);
    return NULL;
}

static const char *read_segments(struct binary *binary)
{
    const Elf64_Phdr *headers = elf64_getphdr(binary->file.elf);
    const char *problem = NULL;
    size_t count;

    if (!headers || elf_getphdrnum(binary->file.elf, &count) != 0)
        return "not a linked program or library; give the file that was run";
    for (const Elf64_Phdr *header = headers; !problem && header < headers + count; header++)
        if (header->p_type == PT_LOAD && header->p_flags & PF_X && header->p_filesz)
            problem = add_segment(
                binary, (struct segment){header->p_offset, header->p_vaddr, header->p_filesz});
    return problem;
}

/* A module has no segments, so its sections stand for them. */
static const char *read_code_sections(struct binary *binary)
{
    const char *problem = NULL;

    for (Elf_Scn *section = NULL; !problem && (section = elf_nextscn(binary->file.elf, section));) {
        const Elf64_Shdr *header = elf_file_section_header(&binary->file, section);

        if (header->sh_flags & SHF_EXECINSTR && header->sh_type != SHT_NOBITS && header->sh_size)
            problem = add_segment(
                binary, (struct segment){header->sh_offset, header->sh_addr, header->sh_size});
    }
    return problem;
}

static const char *find_code(struct binary *binary)
{
    const struct elf_file *file = &binary->file;

    if (elf_file_is_module(file))
        binary->kind = BINARY_MODULE;
    else if (elf_file_is_kernel(file))
        binary->kind = BINARY_KERNEL;

    const char *problem =
        binary->kind == BINARY_MODULE ? read_code_sections(binary) : read_segments(binary);

    if (!problem &&
        (!binary->segments.count || (elf_file_has_dwarf(file) && !elf_file_has_code(file))))
        return "holds no code; give the file that was run, not its debug file, which goes after "
               "--debug-path";
    return problem;
}

struct binary *binary_try_open(const char *path, const char **problem)
{
    struct binary *binary = xcalloc(1, sizeof *binary);

    if ((*problem = elf_file_open(&binary->file, path)) || (*problem = find_processor(binary)) ||
        (*problem = find_code(binary))) {
        binary_close(binary);
        return NULL;
    }
    binary->path = binary->file.path;
    binary->build_id = binary->file.build_id;
    return binary;
}

struct binary *binary_open(const char *path)
{
    const char *problem;
    struct binary *binary = binary_try_open(path, &problem);

    if (!binary)
        fail("%s: %s", path, problem);
    return binary;
}

void binary_close(struct binary *binary)
{
    while (binary->cleanups.count) {
        struct binary_cleanup cleanup = binary->cleanups.items[--binary->cleanups.count];

        cleanup.release(cleanup.data);
    }
    array_deinit(&binary->cleanups);
    elf_file_close(&binary->separate.file);
    free(binary->separate.wanted);
    free(binary->separate.mismatch);
    arena_deinit(&binary->arena);
    array_deinit(&binary->segments);
    elf_file_close(&binary->file);
    free(binary->damage);
    free(binary);
}

static const struct segment *segment_at(const struct binary *binary, uint64_t address)
{
    ARRAY_EACH(segment, &binary->segments)
        if (address - segment->address < segment->size)
            return segment;
    return NULL;
}

bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address)
{
    ARRAY_EACH(segment, &binary->segments) {
        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

bool binary_offset_of_address(const struct binary *binary, uint64_t address, uint64_t *offset)
{
    const struct segment *segment = segment_at(binary, address);

    if (segment)
        *offset = address - segment->address + segment->offset;
    return segment != NULL;
}

struct text binary_code_at(const struct binary *binary, uint64_t address)
{
    const struct segment *segment = segment_at(binary, address);

    if (!segment)
        return text_of("");

    uint64_t passed = address - segment->address;

    return elf_file_bytes(&binary->file, segment->offset + passed, segment->size - passed);
}

struct text binary_data_at(const struct binary *binary, uint64_t address)
{
    const struct elf_file *file = &binary->file;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf_file_section_header(file, section);
        uint64_t passed = address - header->sh_addr;

        if (header->sh_flags & SHF_ALLOC && header->sh_type != SHT_NOBITS &&
            passed < header->sh_size)
            return elf_file_bytes(file, header->sh_offset + passed, header->sh_size - passed);
    }
    return text_of("");
}

static void seek_debug_file(struct binary *binary)
{
    struct search search = {SEEK_DEBUG_INFO, binary->build_id, .beside = binary->path};
    const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &search.crc);
    char *usual_name = xasprintf("%s.debug", basename(binary->path));

    search.has_crc = link != NULL;
    search.name = link ? link : usual_name;
    if (search_run(&search))
        binary->separate.file = search.found;
    binary->separate.wanted = link ? xstrdup(link) : NULL;
    binary->separate.mismatch = search.mismatch;
    free(usual_name);
}

const struct elf_file *binary_debug_file(struct binary *binary)
{
    if (!binary->separate.sought && !elf_file_has_dwarf(&binary->file))
        seek_debug_file(binary);
    binary->separate.sought = true;
    return binary->separate.file.elf ? &binary->separate.file : &binary->file;
}

void *binary_attach(struct binary *binary, size_t size, void (*release)(void *data))
{
    void *data = arena_alloc(&binary->arena, size);

    array_push(&binary->cleanups, (struct binary_cleanup){release, data});
    return data;
}

bool binary_is_go(const struct binary *binary)
{
    return elf_file_section(&binary->file, ".go.buildinfo") ||
           elf_file_section(&binary->file, ".note.go.buildid");
}

void binary_imports(const struct binary *binary, import_array *names)
{
    for (struct elf_symbols walk = elf_file_symbols(&binary->file, SHT_DYNSYM);
         elf_next_symbol(&walk);)
        if (walk.symbol->st_shndx == SHN_UNDEF && walk.name[0])
            array_push(names, walk.name);
}
