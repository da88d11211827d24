/* Build-ids, read from a process's own memory. That works where the file has been replaced or
 * deleted, or lies in another mount namespace. */
#ifndef FILTERS_SOFTLBR_BUILD_ID_H
#define FILTERS_SOFTLBR_BUILD_ID_H

#include "common/perf_data/format.h"
#include "filters/softlbr/maps.h"

struct build_id {
    uint8_t size; /* 0 if there is none. */
    uint8_t bytes[BUILD_ID_MAX_SIZE];
};

struct build_id build_id_of(pid_t tid, const struct maps *maps, const struct mapping *code);

#endif
