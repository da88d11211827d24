/* A private copy of a stopped thread's memory, fetched a page at a time as it is needed. Writes
 * change only the copy. It fills the machine's page slots. */
#ifndef FILTERS_SOFTLBR_EMULATOR_SNAPSHOT_H
#define FILTERS_SOFTLBR_EMULATOR_SNAPSHOT_H

#include "common/base/array.h"
#include "filters/softlbr/arch.h"
#include "filters/softlbr/emulator/regions.h"

struct saved_page {
    uint64_t number;
    uint32_t words[PAGE_BYTES / 4];
};

typedef ARRAY(struct saved_page) saved_pages;

struct snapshot {
    struct machine *machine; /* Borrowed. */
    int memory;              /* Borrowed: /proc/PID/mem. */
    struct memory_regions regions;
    bool has_other_threads;
    bool met_unmapped;        /* An address was in no region, so those may be out of date. */
    size_t loads;             /* Of pages into slots. The caller may lower it, to allow more. */
    ARRAY(uint16_t) variable; /* The slots of pages that are not constant. */
    saved_pages displaced;    /* Changed pages whose slots were needed. */
    saved_pages exposed;      /* As fetched, those that others can change meanwhile. */
    saved_pages later;        /* Those that they did change, as snapshot_find_races found them. */
};

/* Turns to another process, or to new mappings, and forgets every page. */
void snapshot_set_source(struct snapshot *snapshot, int memory, struct memory_regions regions);

/* Forgets the pages that may have changed. Call it whenever the thread has run. */
void snapshot_reset(struct snapshot *snapshot, bool has_other_threads);

/* Whether others have changed any page since it was fetched. */
bool snapshot_find_races(struct snapshot *snapshot);

/* If so, goes back to the state before our own writes, with zeros for the words that changed. */
void snapshot_blank_races(struct snapshot *snapshot);

/* After that, goes back once more, with the words' new values in place of the zeros. */
void snapshot_adopt_races(struct snapshot *snapshot);

/* Puts the page or two of one access in their slots. False where the program would fault, and
 * once too many pages have been loaded. */
bool snapshot_load(struct snapshot *snapshot, uint64_t address, uint64_t last_byte, bool to_write);

/* These fail like snapshot_load. */
bool snapshot_read(struct snapshot *snapshot, uint64_t address, void *into, size_t size);
bool snapshot_write(struct snapshot *snapshot, uint64_t address, const void *from, size_t size);

static inline bool snapshot_is_executable(const struct snapshot *snapshot, uint64_t address)
{
    const struct memory_region *region = regions_find(snapshot->regions, address);

    return region && region->code_hash;
}

#endif
