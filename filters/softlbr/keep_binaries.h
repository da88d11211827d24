/* Copies sampled binaries to DIRECTORY/.build-id/xx/rest, where --debug-path finds them. They are
 * read through the process, since its files may be in a container, or replaced by the next build.
 */
#ifndef FILTERS_SOFTLBR_KEEP_BINARIES_H
#define FILTERS_SOFTLBR_KEEP_BINARIES_H

#include "filters/softlbr/process_memory.h"

#define KEPT_BINARIES "/.build-id"

/* Makes it, and any missing parents, or fails. */
void make_directory(const char *path);

/* Marks a copy that is there already as used now. A file that cannot be read, or has more than
 * `max_size` bytes, costs only a remark. Returns whether the directory has grown. */
bool keep_binary(const char *directory, pid_t tid, const struct code_mapping *code,
                 uint64_t max_size);

#endif
