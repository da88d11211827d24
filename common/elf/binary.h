/* An ELF program, library, kernel or module, read lazily: opening one costs its headers only. The
 * folders dwarf/, code/ and probes/ read more of it on demand.
 *
 * Every "address" in these folders is a link address; streams hold file offsets. Whatever they
 * return belongs to the binary, never moves, and is valid until binary_close. A damaged file fails
 * the program, except under binary_set_try. */
#ifndef COMMON_ELF_BINARY_H
#define COMMON_ELF_BINARY_H

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/elf/elf_file.h"
#include "common/processor/processor.h"

struct address_range {
    uint64_t start, end; /* The end is excluded. */
};

struct segment {
    uint64_t offset, address, size;
};

/* What the search for a separate debug file gave. */
struct separate_debug_file {
    bool sought;
    struct elf_file file;    /* Zeroed if none was found. */
    char *wanted, *mismatch; /* For the message: its name, and a file of another build. */
};

struct binary_cleanup {
    void (*release)(void *data);
    void *data;
};

struct binary {
    const char *path;     /* As it was given. */
    const char *build_id; /* Lower-case hexadecimal, or NULL. */
    const struct processor *processor;
    enum { BINARY_PROGRAM, BINARY_KERNEL, BINARY_MODULE } kind; /* Libraries are programs. */

    /* The rest is private to common/. */
    struct elf_file file;
    ARRAY(struct segment) segments; /* The executable ones. */
    struct arena arena;
    char *damage; /* See binary_set_try. */
    struct separate_debug_file separate;
    ARRAY(struct binary_cleanup) cleanups;
    /* Each of these is NULL until it is first needed. */
    struct dwarf_file *dwarf_file;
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
 * offsets, see struct binary_mapping. */
bool binary_address_of_offset(const struct binary *binary, uint64_t offset, uint64_t *address);
bool binary_offset_of_address(const struct binary *binary, uint64_t address, uint64_t *offset);

/* The bytes from the address to the end of its executable segment; empty outside one. */
struct text binary_code_at(const struct binary *binary, uint64_t address);

/* Like binary_code_at for any loaded section, such as one that holds a jump table. */
struct text binary_data_at(const struct binary *binary, uint64_t address);

/* The file with its DWARF and full symbol table. Never NULL: without debug information anywhere,
 * it is the binary's own file. */
const struct elf_file *binary_debug_file(struct binary *binary);

/* Zeroed memory that belongs to the binary. binary_close passes it to `release`, newest first. */
NEVER_NULL void *binary_attach(struct binary *binary, size_t size, void (*release)(void *data));

bool binary_is_go(const struct binary *binary);

#define GO_ADVICE                                                                                  \
    "it was built by Go, whose compiler takes only pprof profiles (go build -pgo); record one "    \
    "with runtime/pprof"

typedef ARRAY(const char *) import_array;

/* Appends the names of its undefined dynamic symbols. They belong to the binary. */
void binary_imports(const struct binary *binary, import_array *names);

#endif
