/* A function can become several, as when a template gains an argument in which its callers differ.
 * Each heir gets the part of the profile that its calls make up. */
#ifndef FILTERS_MATCH_HEIRS_H
#define FILTERS_MATCH_HEIRS_H

#include "filters/match/roster.h"

struct heir {
    const struct name *name; /* In the roster's keys. */
    uint64_t calls;
};

struct estate {
    const struct name *key; /* The old function, in the profile's keys. */
    ARRAY(struct heir) heirs;
    uint64_t calls;
    bool unusual; /* Some heir is not its successor in the roster. */
};

struct heirs {
    struct roster *roster; /* Borrowed. */
    struct table estates;
    size_t unusual; /* How many such heirs there are in all. */
};

void heirs_init(struct heirs *heirs, struct roster *roster);
void heirs_deinit(struct heirs *heirs);

void heirs_add_calls(struct heirs *heirs, const struct name *old, const struct name *new,
                     uint64_t calls);

/* NULL if all calls go to its usual successor. */
const struct estate *heirs_of(const struct heirs *heirs, const struct name *old);

#endif
