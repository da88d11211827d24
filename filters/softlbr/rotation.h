/* A directory of recordings, named by when they began, and the binaries that they sampled. */
#ifndef FILTERS_SOFTLBR_ROTATION_H
#define FILTERS_SOFTLBR_ROTATION_H

#include <stdint.h>

/* The path for a recording that begins now. The caller frees it. */
char *rotation_next_path(const char *directory);

/* Removes the oldest recordings, and the binaries that only those sampled, until the rest takes at
 * most `max_size` bytes. It touches no file that softlbr would not have named so. */
void rotation_trim(const char *directory, uint64_t max_size);

#endif
