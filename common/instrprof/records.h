/* An instrumentation profile to and from stream records. */
#ifndef COMMON_INSTRPROF_RECORDS_H
#define COMMON_INSTRPROF_RECORDS_H

#include "common/instrprof/instrprof.h"
#include "common/stream/reader.h"
#include "common/stream/writer.h"

/* Adds the reader's last record, or returns false if it is no part of an instrumentation profile.
 * A `binary` record is noted for its build-id, and still returns false. */
bool instrprof_take(struct instrprof *profile, const struct reader *reader,
                    const struct record *record);

/* The profile must be finalized. */
void instrprof_write(const struct instrprof *profile, struct writer *writer);

/* The name of a `flag` record for these enum instrprof_flag bits, such as ir+entry-first. */
NEVER_NULL const struct label *instrprof_flag_label(struct keys *keys, unsigned flags);

/* Makes `record` the icall, memop or vptr record of this value, keeping its function and hash. */
void instrprof_value_record(struct record *record, struct keys *keys,
                            const struct instrprof_value *value);

#endif
