#include "common/dwarf/dwarf_file.h"

#include "common/base/cursor.h"
#include "common/dwarf/dwp.h"
#include "common/dwarf/skeletons.h"
#include "common/elf/search.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* One file as libdw sees it. */
struct dwarf_view {
    struct elf_file expanded; /* A copy, if libdw 0.188 cannot read the file itself. */
    Dwarf *dwarf;
};

struct dwarf_file {
    const struct elf_file *file; /* From binary_debug_file. */
    struct elf_file shared;
    struct dwarf_view view, shared_view;
    struct dwp *dwp;
};

static void dwarf_file_free(void *data)
{
    struct dwarf_file *debug = data;

    dwarf_end(debug->view.dwarf);
    dwarf_end(debug->shared_view.dwarf);
    elf_file_close(&debug->view.expanded);
    elf_file_close(&debug->shared_view.expanded);
    elf_file_close(&debug->shared);
    dwp_close(debug->dwp);
}

static struct dwarf_file *dwarf_file_of(struct binary *binary)
{
    if (!binary->dwarf_file) {
        binary->dwarf_file = binary_attach(binary, sizeof *binary->dwarf_file, dwarf_file_free);
        binary->dwarf_file->file = binary_debug_file(binary);
    }
    return binary->dwarf_file;
}

void binary_fail_without_dwarf(struct binary *binary)
{
    const struct separate_debug_file *debug = &binary->separate;

    if (binary_is_go(binary))
        fail("%s: no debug information, and " GO_ADVICE, binary->path);
    if (debug->mismatch)
        fail("%s: no debug information: %s belongs to another build; give this one's debug file "
             "with --debug-path",
             binary->path, debug->mismatch);
    if (debug->wanted)
        fail("%s: no debug information: its debug file %s was not found; install it, or give its "
             "place with --debug-path",
             binary->path, debug->wanted);
    struct text comment =
        elf_file_contents(&binary->file, elf_file_section(&binary->file, ".comment"));
    const char *flags = memmem(comment.data, comment.size, "rustc ", 6)
                            ? "-Cdebuginfo=2 -Zdebug-info-for-profiling"
                            : "-g (for clang, also -fdebug-info-for-profiling)";

    fail("%s: no debug information; build with %s and "
         "give the file before it is stripped, or its debug file with --debug-path",
         binary->path, flags);
}

static void clear_bytes(struct elf_image *image, const char *section_name,
                        const offset_array *offsets)
{
    size_t section = elf_ndxscn(elf_file_section(image->original, section_name));

    ARRAY_EACH(offset, offsets) {
        char *byte = elf_image_at(image, section, *offset, 1);

        if (byte)
            *byte = 0;
    }
}

/* `skeletons` is from find_skeletons_with_children. */
static Dwarf *begin_dwarf(struct dwarf_view *view, const struct elf_file *file, struct dwp *dwp,
                          offset_array skeletons)
{
    if (dwp || skeletons.count || elf_file_compression(file) == COMPRESSED_BY_ZSTD) {
        struct elf_image image = elf_image_of(file);

        if (dwp)
            dwp_attach(dwp, &image);
        clear_bytes(&image, ".debug_abbrev", &skeletons);
        view->expanded = elf_image_finish(&image);
        file = &view->expanded;
    }
    if (file->image)
        return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

    /* From a descriptor, libdw learns the directory in which to seek .dwo files. */
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_errno("%s", file->path);
    Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
    if (dwarf)
        elf_cntl(dwarf_getelf(dwarf), ELF_C_FDDONE);
    close(fd);
    return dwarf;
}

/* GNU's older compression renames .debug_x to .zdebug_x. */
struct text binary_debug_section(struct binary *binary, const char *name)
{
    const struct dwarf_file *debug = dwarf_file_of(binary);
    /* In libdw's own handle, a compressed section's data has been replaced with the plain bytes. */
    struct elf_file file = {.path = debug->file->path, .elf = dwarf_getelf(debug->view.dwarf)};
    Elf_Scn *section = elf_file_section(&file, name);
    char *renamed = xasprintf(".z%s", name + 1);

    if (!section)
        section = elf_file_section(&file, renamed);
    free(renamed);
    return elf_file_contents(&file, section);
}

void binary_release_debug_section(struct binary *binary, const char *name)
{
    const struct dwarf_file *debug = dwarf_file_of(binary);
    struct text section = binary_debug_section(binary, name), mapping = {0};

    if (debug->file->image || debug->view.expanded.image)
        return;
    /* Without its descriptor, libelf gives the mapping or nothing, never a copy. */
    mapping.data = elf_rawfile(dwarf_getelf(debug->view.dwarf), &mapping.size);

    size_t offset = (uintptr_t)section.data - (uintptr_t)mapping.data;
    size_t slack = offset % (size_t)getpagesize();

    /* A section that was compressed lies outside it. */
    if (mapping.data && offset < mapping.size)
        madvise((void *)(section.data - slack), section.size + slack, MADV_DONTNEED);
}

/* dwz moves what several binaries have in common to a file of its own, and names that in GNU's way
 * or in DWARF 5's. Returns NULL if there is none. */
static const char *name_of_shared(struct binary *binary, struct buffer *build_id)
{
    struct text supplement = binary_debug_section(binary, ".debug_sup");
    const char *name = NULL;
    const void *id;

    if (supplement.size) {
        struct cursor cursor = cursor_over(binary->path, supplement.data, supplement.size);

        cursor_bytes(&cursor, 3, "the start of .debug_sup");
        return cursor_string(&cursor, "the supplementary file's name").data;
    }
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(binary->dwarf_file->view.dwarf, &name, &id);
    if (size <= 0)
        return NULL;
    buffer_add_hex_bytes(build_id, id, (size_t)size);
    buffer_add_char(build_id, '\0');
    return name;
}

static void attach_shared(struct binary *binary, struct dwarf_file *debug)
{
    struct buffer build_id = {0};
    struct search search = {SEEK_SHARED_DEBUG_INFO, .beside = debug->file->path,
                            .name = name_of_shared(binary, &build_id)};

    if (!search.name)
        return;
    search.build_id = build_id.data;
    if (!search_run(&search))
        fail("%s: dwz moved a part of its debug information to %s, which %s; install that, or give "
             "its place with --debug-path",
             debug->file->path, search.name,
             search.mismatch ? "belongs to another build" : "was not found");
    debug->shared = search.found;
    debug->shared_view.dwarf =
        begin_dwarf(&debug->shared_view, &debug->shared, NULL, (offset_array){0});
    if (!debug->shared_view.dwarf)
        fail("%s: cannot read the debug sections: %s; run dwz without -m", debug->shared.path,
             dwarf_errmsg(-1));
    dwarf_setalt(debug->view.dwarf, debug->shared_view.dwarf);
    free(search.mismatch);
    buffer_deinit(&build_id);
}

static void open_view(struct binary *binary, struct dwarf_file *debug, offset_array skeletons)
{
    debug->dwp = dwp_open(binary->path);
    debug->view.dwarf = begin_dwarf(&debug->view, debug->file, debug->dwp, skeletons);
    if (!debug->view.dwarf)
        binary_fail_dwarf(binary, "the debug sections");
}

static void close_view(struct dwarf_file *debug)
{
    dwarf_end(debug->view.dwarf);
    elf_file_close(&debug->view.expanded);
    dwp_close(debug->dwp);
    debug->view.dwarf = NULL;
    debug->dwp = NULL;
}

/* Without a table of addresses, no unit is split. */
static void hide_children_of_skeletons(struct binary *binary, struct dwarf_file *debug)
{
    struct text table = binary_debug_section(binary, ".debug_abbrev");
    offset_array skeletons = {0};

    if (!binary_debug_section(binary, ".debug_addr").size)
        return;

    char *title = xasprintf("%s: .debug_abbrev", debug->file->path);
    const char *name = arena_copy(&binary->arena, title, strlen(title));

    free(title);
    find_skeletons_with_children(cursor_over(name, table.data, table.size), &skeletons);
    if (skeletons.count) {
        close_view(debug);
        open_view(binary, debug, skeletons);
    }
    array_deinit(&skeletons);
}

Dwarf *binary_dwarf(struct binary *binary)
{
    struct dwarf_file *debug = dwarf_file_of(binary);

    if (!debug->view.dwarf && elf_file_has_dwarf(debug->file)) {
        open_view(binary, debug, (offset_array){0});
        hide_children_of_skeletons(binary, debug);
        attach_shared(binary, debug);
    }
    return debug->view.dwarf;
}

void binary_fail_dwarf(struct binary *binary, const char *what)
{
    fail("%s: cannot read %s: %s; the debug information is damaged, or too new for this libdw",
         binary_debug_file(binary)->path, what, dwarf_errmsg(-1));
}

static _Noreturn void fail_split(struct binary *binary, Dwarf_Die *skeleton, const char *name)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    char *path = name[0] == '/' || !directory ? xstrdup(name) : xasprintf("%s/%s", directory, name);
    struct elf_file file;

    if (binary->dwarf_file->dwp)
        fail("%s.dwp: it lacks this build's %s; run llvm-dwp -e %s -o %s.dwp in the build",
             binary->path, name, binary->path, binary->path);
    if (elf_file_open(&file, path) != NULL)
        fail("%s: its debug information is split, and %s is missing; put the build's .dwo files "
             "there, or their package beside the binary: llvm-dwp -e %s -o %s.dwp",
             binary->path, path, binary->path, binary->path);
    if (elf_file_compression(&file) == COMPRESSED_BY_ZSTD)
        fail(
            "%s: this libdw cannot read its zstd-compressed sections; run llvm-dwp -e %s -o %s.dwp",
            path, binary->path, binary->path);
    fail("%s: this .dwo file belongs to another build than %s; build again", path, binary->path);
}

Dwarf_Die binary_split_unit(struct binary *binary, Dwarf_Die *skeleton)
{
    struct dwp *dwp = binary->dwarf_file->dwp;
    Dwarf_Attribute attribute;
    Dwarf_Die split;

    if (!dwarf_attr(skeleton, DW_AT_dwo_name, &attribute) &&
        !dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute))
        fail("%s: a skeleton unit does not name its .dwo file; build again", binary->path);
    const char *name = dwarf_formstring(&attribute);
    if (name && dwp)
        dwp_offer(dwp, skeleton, &attribute);
    if (!name || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0)
        binary_fail_dwarf(binary, "a skeleton unit");
    if (!split.addr)
        fail_split(binary, skeleton, name);
    return split;
}
