/* Finds the few new functions that are worth comparing with an orphan: those that share a rare
 * clue with it. Clues are parts of the name, the checksum, the layout, callees and callers. */
#ifndef FILTERS_MATCH_CLUES_H
#define FILTERS_MATCH_CLUES_H

#include "filters/match/roster.h"

struct lead {
    const struct name *name;
    bool related;    /* One of the orphan's callers calls it. */
    double strength; /* Rarer clues give more. */
};

typedef ARRAY(struct lead) lead_array;

struct clue_index {
    struct roster *roster; /* Borrowed. */
    struct table orphans;  /* With their clues. */
    struct table holders;  /* For each of those clues, the newcomers that have it. */
};

/* Of the roster and the code that has been read, as they are now. */
void clue_index_init(struct clue_index *index, struct roster *roster);
void clue_index_deinit(struct clue_index *index);

/* Fills an empty array, strongest first. The orphan must have been one in clue_index_init. */
void clue_index_find(const struct clue_index *index, const struct entry *orphan, lead_array *leads);

#endif
