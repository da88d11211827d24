/* One file's profile, of whichever kind it turns out to be. Errors fail the program. */
#ifndef COMMON_FORMAT_ANY_PROFILE_H
#define COMMON_FORMAT_ANY_PROFILE_H

#include "common/instrprof/instrprof.h"
#include "common/profile/profile.h"
#include "common/profile/sampling.h"
#include "common/stream/writer.h"

struct any_profile {
    const char *name; /* Borrowed: the path, or "stdin". */
    bool is_instrumented;
    struct instrprof instrprof; /* The other of these two is empty. */
    struct profile samples;
    struct sampling sampling;
};

/* Loads exactly two files, which must each hold one kind of profile, and finalizes them. A name
 * that one has only as a hash gains its text from the other. The first file's other records go to
 * `others`, unless that is NULL. */
void any_profile_load_pair(struct any_profile pair[2], struct keys *keys, char *const paths[2],
                           bool fragment, struct writer *others);

void any_profile_deinit(struct any_profile *profile);

#endif
