/* An ELF program, library, kernel or module, read lazily: opening one costs its headers only.
 *
 *     binary.h        identity, and file offsets against link addresses
 *     binary_set.h    which file a stream's binary is
 *     search.h        where debug files are sought
 *     functions.h     functions, from the symbol table
 *     instructions.h  their machine code
 *     source.h        inline stacks and lines, from DWARF
 *     probes.h        pseudo-probes
 *
 * Every "address" in this folder is a link address; streams hold file offsets. Whatever these
 * interfaces return belongs to the binary, never moves, and is valid until binary_close. A damaged
 * file fails the program, except under binary_set_try. */
#ifndef COMMON_BINARY_BINARY_H
#define COMMON_BINARY_BINARY_H

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/binary/elf_file.h"

enum architecture { ARCHITECTURE_X86_64, ARCHITECTURE_AARCH64 };

struct address_range {
    uint64_t start, end; /* The end is excluded. */
};

struct segment {
    uint64_t offset, address, size;
};

struct binary {
    const char *path;     /* As it was given. */
    const char *build_id; /* Lower-case hexadecimal, or NULL. */
    enum architecture architecture;
    enum { BINARY_PROGRAM, BINARY_KERNEL, BINARY_MODULE } kind; /* Libraries are programs. */

    /* The rest is private to this folder. */
    struct elf_file file;
    ARRAY(struct segment) segments; /* The executable ones. */
    struct arena arena;
    char *damage; /* See binary_set_try. */
    struct debug_file *debug_file;
    struct function_table *functions;
    struct unit_table *units;
    struct probe_table *probes;
    struct kernel_patches *patches;
};

NEVER_NULL struct binary *binary_open(const char *path);
/* Returns NULL, and sets *problem to a constant string, where binary_open would fail. */
struct binary *binary_try_open(const char *path, const char **problem);
void binary_close(struct binary *binary);

/* False outside the executable segments. For a stream's addresses, which are not always file
 * offsets, see struct placement. */
bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address);
bool binary_offset_of_address(const struct binary *binary, uint64_t address, uint64_t *offset);

/* The bytes from the address to the end of its executable segment; empty outside one. */
struct text binary_code_at(const struct binary *binary, uint64_t address);

/* Like binary_code_at for any loaded section, such as one that holds a jump table. */
struct text binary_data_at(const struct binary *binary, uint64_t address);

#endif
