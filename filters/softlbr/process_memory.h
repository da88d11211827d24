/* What we know of a process's memory. It is read while the process runs, so that the number of
 * mappings has no bearing on a pause, and read again only as often as the budget allows. */
#ifndef FILTERS_SOFTLBR_PROCESS_MEMORY_H
#define FILTERS_SOFTLBR_PROCESS_MEMORY_H

#include "filters/softlbr/build_id.h"

struct code_mapping {
    const struct process_mapping *mapping; /* Borrowed from the maps. */
    uint64_t start, hash;
    struct build_id_note build_id;
    /* The numbers of the last recordings that were told of it, and for which its file was kept. */
    uint64_t announced_in, kept_for;
};

/* A zeroed one knows nothing. */
struct process_memory {
    struct process_maps maps;
    ARRAY(struct code_mapping) code; /* By address. */
    uint64_t code_hash;
    uint64_t version;      /* Unlike that of any other mappings, of any process. */
    uint64_t announced_in; /* The last recording that was told of all the code, or 0. */

    uint64_t sizes_hash; /* Of the totals in /proc/PID/status, when the maps were read. */
    int64_t read_at, read_cost;
    bool is_outdated; /* The caller has found a sign of that. */

    bool uses_glibc;
    bool shares_clock; /* It is in our time namespace. */
    bool checks_leaks; /* With LeakSanitizer, which has to trace the threads itself. */
    bool is_foreign;   /* The caller has found 32-bit code in it. */
};

/* Brings it up to date if that is due, given a thread's status and the share of the time that we
 * may spend. False if the process is gone. */
bool process_memory_update(struct process_memory *memory, pid_t tid, const struct buffer *status,
                           double budget);

/* NULL if there is no code at the address. */
struct code_mapping *process_memory_find_code(const struct process_memory *memory,
                                              uint64_t address);

void process_memory_deinit(struct process_memory *memory);

#endif
