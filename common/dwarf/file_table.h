/* The source files that a line table's header lists. Private to this folder. libdw gives them only
 * after it has run the whole line program. */
#ifndef COMMON_DWARF_FILE_TABLE_H
#define COMMON_DWARF_FILE_TABLE_H

#include "common/base/array.h"
#include "common/dwarf/line_header.h"

struct file_entry {
    const char *name; /* NULL if unknown. */
    uint64_t directory;
    const char *path; /* Joined on first use. */
};

typedef ARRAY(struct file_entry) file_entries;

/* A zeroed table is empty. */
struct file_table {
    file_entries directories, files; /* Directory 0 is where the compiler ran. */
};

/* `compile_directory` may be NULL. */
void file_table_read(struct file_table *table, const struct line_header *header,
                     const struct line_sections *sections, const char *compile_directory);
void file_table_deinit(struct file_table *table);

/* NULL if there is no such file. */
const char *file_table_path(struct file_table *table, uint32_t file, struct arena *arena);

#endif
