/* A process's mappings, from /proc/PID/maps. A zeroed struct maps has none. */
#ifndef FILTERS_SOFTLBR_MAPS_H
#define FILTERS_SOFTLBR_MAPS_H

#include "common/base/buffer.h"

#include <sys/types.h>

struct mapping {
    uint64_t start, end, offset, major, minor, inode;
    bool readable, writable, executable, shared;
    struct text path; /* Borrowed from the maps; empty for anonymous memory. */
};

struct maps {
    struct buffer listing, incoming;
    ARRAY(struct mapping) mappings; /* By address. */
    uint64_t code_hash;             /* Of the executable mappings. */
};

/* Reads them afresh, through one of the process's threads. False if that is gone. */
bool maps_refresh(struct maps *maps, pid_t tid);

/* NULL if the address is not mapped. Valid until the next refresh. */
const struct mapping *maps_find(const struct maps *maps, uint64_t address);

/* Whether its bytes can change while it stays mapped as it is. */
static inline bool mapping_is_volatile(const struct mapping *mapping)
{
    return mapping->writable || mapping->shared || mapping->inode == 0;
}

void maps_deinit(struct maps *maps);

#endif
