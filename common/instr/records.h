/* An instrumentation profile to and from stream records. */
#ifndef COMMON_INSTR_RECORDS_H
#define COMMON_INSTR_RECORDS_H

#include "common/instr/instr.h"
#include "common/stream/reader.h"
#include "common/stream/writer.h"

/* Adds the reader's last record, or returns false if it is no part of an instrumentation profile.
 * A `binary` record is noted for its build-id, and still returns false. */
bool instr_take(struct instr_profile *profile, const struct reader *reader,
                const struct record *record);

/* The profile must be settled. */
void instr_write(const struct instr_profile *profile, struct writer *writer);

/* The name of a `flag` record for these enum instr_flag bits, such as ir+entry-first. */
NEVER_NULL const struct label *instr_flag_label(struct keys *keys, unsigned flags);

/* Makes `record` the icall, memop or vptr record of this value, keeping its function and hash. */
void instr_value_record(struct record *record, struct keys *keys, const struct instr_value *value);

#endif
