/* Build-ids, read from a process's own memory. That works where the file has been replaced or
 * deleted, or lies in another mount namespace. */
#ifndef FILTERS_SOFTLBR_BUILD_ID_H
#define FILTERS_SOFTLBR_BUILD_ID_H

#include "filters/softlbr/maps.h"

struct build_id_note {
    struct raw_build_id id;
    uint64_t offset; /* Of its bytes, in the file. */
};

struct build_id_note build_id_read(pid_t tid, const struct process_maps *maps,
                                   const struct process_mapping *code);

#endif
