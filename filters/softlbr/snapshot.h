/* A private copy of a stopped thread's memory, fetched a page at a time as it is needed. Writes
 * change only the copy. It fills the machine's page slots. */
#ifndef SOFTLBR_SNAPSHOT_H
#define SOFTLBR_SNAPSHOT_H

#include "filters/softlbr/machine.h"
#include "filters/softlbr/maps.h"

struct displaced_page {
    uint64_t number;
    uint8_t bytes[PAGE_BYTES];
};

struct snapshot {
    struct machine *machine; /* Borrowed. */
    const struct maps *maps; /* Borrowed. */
    pid_t tid;
    size_t loads;                           /* Of pages into slots. */
    size_t data_pages; /* Those of the loads that snapshot_load made. */
ARRAY(struct displaced_page) displaced; /* Changed pages whose slots were needed. */
};

/* Forgets every page. */
void snapshot_reset(struct snapshot *snapshot, pid_t tid, const struct maps *maps);

/* Puts the page or two of one access in their slots. False where the program would fault, and
 * once too many pages have been loaded. */
bool snapshot_load(struct snapshot *snapshot, uint64_t address, uint64_t last_byte, bool to_write);

/* These fail like snapshot_load. */
bool snapshot_read(struct snapshot *snapshot, uint64_t address, void *into, size_t size);
bool snapshot_write(struct snapshot *snapshot, uint64_t address, const void *from, size_t size);

void snapshot_deinit(struct snapshot *snapshot);

#endif
