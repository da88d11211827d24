/* Seeks debug files, and binaries that have left their recorded paths. symbolize(1) lists the
 * places. A file counts only if its build-id, or else its checksum, is the wanted one. */
#ifndef COMMON_ELF_SEARCH_H
#define COMMON_ELF_SEARCH_H

#include "common/base/cli.h"
#include "common/elf/elf_file.h"

/* Directories and files to try first. It holds for the whole process, and is set by this option. */
extern cli_strings debug_paths;

/* clang-format off */
#define DEBUG_PATH_OPTION {0, "debug-path", CLI_STRINGS(&debug_paths, "PATH"), \
                           "a debug file, or a directory in which to seek them; repeats"}
/* clang-format on */

struct search {
    enum { SEEK_DEBUG_INFO, SEEK_SHARED_DEBUG_INFO, SEEK_CODE } goal;
    const char *build_id; /* Or NULL. */
    const char *beside;   /* The file that refers to the wanted one; or NULL. */
    const char *name;     /* What that file calls it; or NULL. */
    bool has_crc;
    uint32_t crc;

    /* Results, both owned by the caller. */
    struct elf_file found;
    char *mismatch; /* A file that had the name but belongs to another build; or NULL. */
};

bool search_run(struct search *search);

/* Whether a build-id is the one that perf recorded, which may have cut or padded it. */
bool build_id_matches(const char *own, const char *recorded);

#endif
