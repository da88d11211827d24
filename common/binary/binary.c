#include "common/binary/binary.h"

#include "common/binary/debug_file.h"
#include "common/binary/functions.h"
#include "common/binary/probe_table.h"
#include "common/binary/units.h"

static const char *read_architecture(struct binary *binary)
{
    switch (binary->file.header->e_machine) {
    case EM_X86_64:
        binary->architecture = ARCHITECTURE_X86_64;
        return NULL;
    case EM_AARCH64:
        binary->architecture = ARCHITECTURE_AARCH64;
        return NULL;
    default:
        return "only x86-64 and AArch64 code is supported";
    }
}

static const char *read_segments(struct binary *binary)
{
    const Elf64_Phdr *headers = elf64_getphdr(binary->file.elf);
    size_t count;

    if (!headers || elf_getphdrnum(binary->file.elf, &count) != 0)
        return "not a linked program or library; give the file that was run";
    for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X) || !header->p_filesz)
            continue;
        if (!elf_file_bytes(&binary->file, header->p_offset, header->p_filesz).size)
            return "the file is cut short; copy it again";
        array_push(&binary->segments,
                   (struct segment){header->p_offset, header->p_vaddr, header->p_filesz});
    }
    if (!binary->segments.count ||
        (elf_file_section(&binary->file, ".debug_info") && !elf_file_has_code(&binary->file)))
        return "holds no code; give the file that was run, not its debug file";
    return NULL;
}

struct binary *binary_try_open(const char *path, const char **problem)
{
    struct binary *binary = xcalloc(1, sizeof *binary);

    if ((*problem = elf_file_open(&binary->file, path)) || (*problem = read_architecture(binary)) ||
        (*problem = read_segments(binary))) {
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
    probe_table_free(binary->probes);
    unit_table_free(binary->units);
    function_table_free(binary->functions);
    debug_file_free(binary->debug_file);
    arena_deinit(&binary->arena);
    array_deinit(&binary->segments);
    elf_file_close(&binary->file);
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
