#include "common/binary/debug_file.h"

struct debug_file {
    const struct elf_file *file;
    Dwarf *dwarf;
};

static struct debug_file *debug_file_of(struct binary *binary)
{
    if (!binary->debug_file) {
        binary->debug_file = xcalloc(1, sizeof *binary->debug_file);
        binary->debug_file->file = &binary->file;
    }
    return binary->debug_file;
}

const struct elf_file *binary_debug_file(struct binary *binary)
{
    return debug_file_of(binary)->file;
}

/* GNU's older compression renames .debug_x to .zdebug_x. */
static Elf_Scn *debug_section(const struct elf_file *file, const char *name)
{
    Elf_Scn *section = elf_file_section(file, name);

    if (!section) {
        char *renamed = xasprintf(".z%s", name + 1);

        section = elf_file_section(file, renamed);
        free(renamed);
    }
    return section;
}

Dwarf *binary_dwarf(struct binary *binary)
{
    struct debug_file *debug = debug_file_of(binary);

    if (!debug->dwarf && debug_section(debug->file, ".debug_info")) {
        debug->dwarf = dwarf_begin_elf(debug->file->elf, DWARF_C_READ, NULL);
        if (!debug->dwarf)
            binary_fail_dwarf(binary, "the debug sections");
    }
    return debug->dwarf;
}

struct text binary_debug_section(struct binary *binary, const char *name)
{
    const struct elf_file *file = binary_debug_file(binary);

    /* libdw has replaced a compressed section's data with the plain bytes. */
    return elf_file_contents(file, debug_section(file, name));
}

void binary_fail_dwarf(struct binary *binary, const char *what)
{
    fail("%s: cannot read %s: %s; the debug information is damaged, or too new for this libdw",
         binary_debug_file(binary)->path, what, dwarf_errmsg(-1));
}

void debug_file_free(struct debug_file *debug)
{
    if (debug)
        dwarf_end(debug->dwarf);
    free(debug);
}
