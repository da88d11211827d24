/* Compilers take one function profile for each function, context and inline site, where a stream
 * that joins several builds has one for each checksum. */
#ifndef FILTERS_EMIT_VERSIONS_H
#define FILTERS_EMIT_VERSIONS_H

#include "common/profile/profile.h"

/* Where versions compete in a finalized profile, keeps the one with the most samples in the whole
 * profile, and reports the rest. Those stay in profile.bodies, but in no list of functions or
 * inlinees. */
void keep_heaviest_versions(struct profile *profile);

#endif
