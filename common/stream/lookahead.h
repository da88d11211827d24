/* Finding a name in a large profile costs several cache misses, each waiting for the one before.
 * The names of many lines can wait together, so the reader asks for them ahead of time. */
#ifndef COMMON_STREAM_LOOKAHEAD_H
#define COMMON_STREAM_LOOKAHEAD_H

#include "common/intern/keys.h"

/* Prefetches the names in the first lines of `unread`, and returns how many bytes those hold. It
 * changes nothing, so the lines need not be valid. */
size_t look_ahead(const struct keys *keys, struct text unread);

#endif
