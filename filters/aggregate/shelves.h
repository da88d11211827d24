/* Records of any type that has one number for a value, or none. A key is split into its last field
 * and a group, which holds the fields before that and is shared by, say, all ranges with one start.
 */
#ifndef FILTERS_AGGREGATE_SHELVES_H
#define FILTERS_AGGREGATE_SHELVES_H

#include "common/base/output.h"
#include "filters/aggregate/atoms.h"
#include "filters/aggregate/merge.h"

struct group {
    struct {
        uint32_t atoms[RECORD_MAX_FIELDS - 2];
    } key;
};

/* The records of one type. */
struct shelf {
    struct table groups, rows;
    struct group last_group;
    uint32_t last_group_position;
};

struct shelves {
    struct atoms *atoms; /* Borrowed. */
    struct shelf by_type[RECORD_TYPE_COUNT];
};

void shelves_init(struct shelves *shelves, struct atoms *atoms);
void shelves_deinit(struct shelves *shelves);

void shelves_add(struct shelves *shelves, const struct record *record, struct weight weight);

/* Frees memory for the sorting. Nothing may be added afterwards. */
void shelves_close(struct shelves *shelves);
/* Sets `used[atom]` for each context in a key. */
void shelves_mark_contexts(const struct shelves *shelves, bool *used);
/* Needs atoms_rank. */
void shelves_write(const struct shelves *shelves, enum record_type type, struct output *output);

#endif
