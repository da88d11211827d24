/* Files under /proc. A task can vanish at any moment, so a failure to read one is not an error. */
#ifndef FILTERS_SOFTLBR_PROCFS_H
#define FILTERS_SOFTLBR_PROCFS_H

#include "common/base/buffer.h"

/* Replaces the contents with those of /proc/PATH. */
bool procfs_read(struct buffer *contents, const char *path_format, ...) PRINTF_LIKE(2);

/* A descriptor, or -1. */
int procfs_open(const char *path_format, ...) PRINTF_LIKE(1);

/* Like procfs_read, but false for an empty file. It keeps the file open, since looking a path up
 * costs more than reading. `*fd` starts as -1, and the caller ends with procfs_close. */
bool procfs_reread(struct buffer *contents, int *fd, const char *path_format, ...) PRINTF_LIKE(3);
void procfs_close(int *fd);

/* Calls `visit` for each entry of the directory /proc/PATH that is a number. */
void procfs_each_number(void (*visit)(int number, void *argument), void *argument,
                        const char *path_format, ...) PRINTF_LIKE(3);

/* The value on the line "NAME:" of a status file; empty if there is none. */
struct text procfs_field(const struct buffer *status, const char *name);
/* These give 0 for a missing field. */
uint64_t procfs_decimal_field(const struct buffer *status, const char *name);
uint64_t procfs_hex_field(const struct buffer *status, const char *name);

/* Takes the next word as a decimal number. */
bool procfs_take_number(struct text *text, uint64_t *number);

/* The number in /proc/sys/PATH, or 0 if the kernel has no such setting. */
long procfs_setting(const char *path);

#endif
