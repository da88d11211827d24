/* A private copy of a stopped thread's memory, fetched a page at a time as it is needed. Writes
 * change only the copy. It fills the machine's page slots. */
#ifndef FILTERS_SOFTLBR_SNAPSHOT_H
#define FILTERS_SOFTLBR_SNAPSHOT_H

#include "filters/softlbr/machine.h"
#include "filters/softlbr/maps.h"

struct saved_page {
    uint64_t number;
    uint32_t words[PAGE_BYTES / 4];
};

typedef ARRAY(struct saved_page) saved_pages;

/* Where the memory comes from. */
struct memory_source {
    pid_t tid;
    const struct maps *maps; /* Borrowed. */
    bool has_other_threads;
};

struct snapshot {
    struct machine *machine; /* Borrowed. */
    struct memory_source source;
    size_t loads;          /* Of pages into slots. */
    saved_pages displaced; /* Changed pages whose slots were needed. */
    saved_pages exposed;   /* As fetched, those that others can change meanwhile. */
    saved_pages later;     /* Those that they did change, as snapshot_blank_races found them. */
};

/* Forgets every page. */
void snapshot_reset(struct snapshot *snapshot, struct memory_source source);

/* Whether others have changed any page since it was fetched. If so, the snapshot goes back to the
 * state before our own writes, with zeros in place of the words that they changed. */
bool snapshot_blank_races(struct snapshot *snapshot);

/* After that, goes back once more, with the words' new values in place of the zeros. */
void snapshot_adopt_races(struct snapshot *snapshot);

/* Puts the page or two of one access in their slots. False where the program would fault, and
 * once too many pages have been loaded. */
bool snapshot_load(struct snapshot *snapshot, uint64_t address, uint64_t last_byte, bool to_write);

/* These fail like snapshot_load. */
bool snapshot_read(struct snapshot *snapshot, uint64_t address, void *into, size_t size);
bool snapshot_write(struct snapshot *snapshot, uint64_t address, const void *from, size_t size);

void snapshot_deinit(struct snapshot *snapshot);

#endif
