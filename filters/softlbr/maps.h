/* A process's mappings, from /proc/PID/maps. A zeroed struct process_maps has none. */
#ifndef FILTERS_SOFTLBR_MAPS_H
#define FILTERS_SOFTLBR_MAPS_H

#include "common/perf_data/writer.h"

#include <sys/types.h>

struct process_maps {
    struct buffer listing, incoming;
    ARRAY(struct process_mapping) mappings; /* By address. Their paths lie in the listing. */
};

enum maps_change { MAPS_GONE, MAPS_SAME, MAPS_CHANGED };

/* Reads them afresh, through one of the process's threads. */
enum maps_change maps_refresh(struct process_maps *maps, pid_t tid);

void maps_deinit(struct process_maps *maps);

#endif
