/* A sample profile to and from stream records. */
#ifndef COMMON_PROFILE_RECORDS_H
#define COMMON_PROFILE_RECORDS_H

#include "common/profile/profile.h"
#include "common/stream/reader.h"
#include "common/stream/sink.h"
#include "common/stream/writer.h"

/* Adds the reader's last record, or returns false if it is no part of a sample profile. */
bool profile_take(struct profile *profile, const struct reader *reader,
                  const struct record *record);

/* Adds a record for which record_has_function_key holds, whatever function profile it names. */
void function_samples_take(struct function_samples *samples, const struct record *record);

/* Reads to the end and finalizes. Other records go to `others`, or are ignored if that is NULL. */
void profile_read(struct profile *profile, struct reader *reader, struct writer *others);

/* The profile must be finalized. */
void profile_write(const struct profile *profile, struct writer *writer);

/* Both give one `flag` record for each enum profile_flag in `flags`. */
void profile_write_flags(unsigned flags, struct keys *keys, struct writer *writer);
void sink_put_flags(const struct record_sink *sink, unsigned flags);
/* The enum profile_flag that a `flag` record names, or 0. */
unsigned profile_flag_of(const struct label *name);
const char *profile_flag_name(enum profile_flag flag);

#endif
