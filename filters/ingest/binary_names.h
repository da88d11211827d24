/* Every name under which a profile may know a function of a binary. */
#ifndef FILTERS_INGEST_BINARY_NAMES_H
#define FILTERS_INGEST_BINARY_NAMES_H

#include "common/elf/binary.h"

/* Visits the names in the symbol table, the probe descriptors and the debug information, which
 * alone knows functions that were inlined everywhere. A name may come many times. */
void binary_visit_names(struct binary *binary, void (*visit)(void *state, struct text name),
                        void *state);

#endif
