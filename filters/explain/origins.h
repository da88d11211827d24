/* The source line of a profile's location: by the stream's `source` records, and by the binaries
 * for functions that have none and for probes. */
#ifndef FILTERS_EXPLAIN_ORIGINS_H
#define FILTERS_EXPLAIN_ORIGINS_H

#include "filters/explain/subject.h"

struct origins {
    struct subject *subject; /* Borrowed; gains the origins that the binaries give. */
    struct table probes;
};

void origins_init(struct origins *origins, struct subject *subject);
void origins_deinit(struct origins *origins);

/* False if it is unknown. */
bool origins_find(const struct origins *origins, const struct name *function,
                  struct location location, const struct label **file, uint64_t *line);

#endif
