/* BOLT's pre-aggregated profile. Only its oldest records are used, which every release reads. */
#include "filters/layout/formats.h"

static bool has_code_relocations(const struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf_file_section_header(file, section);

        if (header->sh_type == SHT_RELA && !(header->sh_flags & SHF_ALLOC))
            return true;
    }
    return false;
}

void check_for_bolt(struct binary *binary)
{
    if (binary->kind == BINARY_MODULE)
        fail("%s: BOLT cannot rewrite a kernel module; use -f clusters", binary->path);
    if (elf_file_section(&binary->file, ".note.bolt_info")) {
        if (!elf_file_section(&binary->file, ".note.bolt_bat"))
            fail("%s: BOLT has rewritten this binary, and cannot trace its code back to the "
                 "original; rewrite that with llvm-bolt -enable-bat, and record again",
                 binary->path);
    } else if (binary->kind == BINARY_PROGRAM && !has_code_relocations(&binary->file)) {
        remark("%s: BOLT will not be able to move functions; link with -Wl,--emit-relocs",
               binary->path);
    }
}

static void add_address(struct buffer *out, uint64_t address)
{
    if (address == ELSEWHERE)
        buffer_add_string(out, "X:0");
    else
        buffer_add_hex(out, address, 1);
    buffer_add_char(out, ' ');
}

/* BOLT reads counts as signed, and adds them. */
static void write_counts(struct output *output, const char *start, const code_count_array *counts,
                         const char *end)
{
    const uint64_t LARGEST_COUNT = (uint64_t)1 << 48;

    ARRAY_EACH(item, counts) {
        buffer_add_string(&output->buffer, start);
        add_address(&output->buffer, item->from);
        add_address(&output->buffer, item->to);
        buffer_add_decimal(&output->buffer, MIN(item->count, LARGEST_COUNT));
        buffer_add_string(&output->buffer, end);
        output_drain(output);
    }
}

void write_bolt(struct output *output, const struct code_counts *counts)
{
    /* A stream does not say which branches were mispredicted. */
    write_counts(output, "B ", &counts->branches, " 0\n");
    write_counts(output, "F ", &counts->ranges, "\n");
    write_counts(output, "F ", &counts->continuations, "\n");
}
