/* Sorting by a number, in time that grows only with the count. */
#ifndef COMMON_BASE_RADIX_H
#define COMMON_BASE_RADIX_H

#include <stddef.h>

/* Sorts structs whose first member is a uint64_t by that member, from the least. Equal ones go
 * by `break_tie`, or keep their order if that is NULL. */
void radix_sort(void *items, size_t count, size_t size,
                int (*break_tie)(const void *, const void *));

#endif
