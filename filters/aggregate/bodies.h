/* The counts of a sample profile, kept body by body. Its records come in runs that share their
 * first three fields, so one look-up serves a whole run, where a table of all keys would miss the
 * cache at every record. */
#ifndef FILTERS_AGGREGATE_BODIES_H
#define FILTERS_AGGREGATE_BODIES_H

#include "common/base/output.h"
#include "filters/aggregate/atoms.h"
#include "filters/aggregate/merge.h"

/* What follows a body's key in one record. */
struct entry {
    uint32_t type : 5;      /* An enum record_type. */
    uint32_t location : 27; /* An atom; 0 if the type has none. */
    uint32_t target;        /* Likewise. */
    uint64_t count;
};

typedef ARRAY(struct entry) entry_array;

struct tally {
    struct {
        const struct context *context;
        const struct name *function;
        uint64_t checksum;
    } key;
    entry_array entries;
    uint32_t atoms[3]; /* Of the key; after bodies_sort, their ranks. */
    uint32_t merged;   /* How many entries there were when repeats were last merged. */
};

struct bodies {
    struct atoms *atoms; /* Borrowed. */
    struct table tallies;
    struct tally *current;
    entry_array run; /* For the current tally. */
    uint32_t types;  /* Those that occur, as bits. */
};

void bodies_init(struct bodies *bodies, struct atoms *atoms);
void bodies_deinit(struct bodies *bodies);

/* For a record of which record_has_body holds. */
void bodies_add(struct bodies *bodies, const struct record *record, struct weight weight);

/* Sets `used[atom]` for each context in a key. */
void bodies_mark_contexts(const struct bodies *bodies, bool *used);

/* Needs atoms_rank. Nothing may be added afterwards. */
void bodies_sort(struct bodies *bodies);
void bodies_write(const struct bodies *bodies, enum record_type type, struct output *output);

#endif
