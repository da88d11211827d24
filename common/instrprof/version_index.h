/* Numbers pairs of a name and a structural hash from 0, in order of first use. Most names have one
 * hash, which is found by the name's id without a search. A zeroed index is empty. */
#ifndef COMMON_INSTRPROF_VERSION_INDEX_H
#define COMMON_INSTRPROF_VERSION_INDEX_H

#include "common/intern/keys.h"

#define NO_VERSION UINT32_MAX

struct version_key {
    uint64_t hash;
    uint32_t name_id, number;
};

struct version_index {
    ARRAY(struct version_key) first; /* By name id. */
    ARRAY(struct version_key) later;
    struct index later_index;
    uint32_t count;
};

/* NO_VERSION if the pair has no number. */
uint32_t version_find(const struct version_index *index, const struct name *name, uint64_t hash);
/* A new pair gets the old index->count. */
uint32_t version_insert(struct version_index *index, const struct name *name, uint64_t hash);
void version_index_deinit(struct version_index *index);

#endif
