/* A process's mappings, as the emulator needs them. */
#ifndef FILTERS_SOFTLBR_EMULATOR_REGIONS_H
#define FILTERS_SOFTLBR_EMULATOR_REGIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory_region {
    uint64_t start, end;
    uint64_t code_hash;   /* Equal for mappings of the same code at the same place; else 0. */
    const void *own_copy; /* For the kernel's clock data, which only its owner can read: ours. */
    bool readable, writable, shared;
    bool is_constant; /* Its bytes stay the same for as long as it is mapped like this. */
};

struct memory_regions {
    const struct memory_region *items; /* Borrowed; by address. */
    size_t count;
};

/* NULL if the address is not mapped. */
static inline const struct memory_region *regions_find(struct memory_regions regions,
                                                       uint64_t address)
{
    size_t low = 0, high = regions.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct memory_region *region = &regions.items[middle];

        if (address < region->start)
            high = middle;
        else if (address >= region->end)
            low = middle + 1;
        else
            return region;
    }
    return NULL;
}

#endif
