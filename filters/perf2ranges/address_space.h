/* The executable mappings of an address space. A forked process shares its parent's until either
 * of them maps something. NULL is an empty space. */
#ifndef FILTERS_PERF2RANGES_ADDRESS_SPACE_H
#define FILTERS_PERF2RANGES_ADDRESS_SPACE_H

#include <stdbool.h>
#include <stdint.h>

struct perf_mapping {
    uint64_t start, size; /* start + size does not wrap. */
    uint64_t offset;      /* Of start, in the binary. */
    uint32_t binary;
    uint32_t pid; /* Who mapped it. */
};

struct address_space;

static inline bool mapping_covers(const struct perf_mapping *mapping, uint64_t address)
{
    return address - mapping->start < mapping->size;
}

/* Replaces whatever the mapping overlaps. `*space` may move. */
void space_map(struct address_space **space, struct perf_mapping mapping);

/* NULL if unmapped. Valid until the space changes. */
const struct perf_mapping *space_find(const struct address_space *space, uint64_t address);

/* Another reference, for space_release. */
struct address_space *space_share(struct address_space *space);
void space_release(struct address_space *space);

#endif
