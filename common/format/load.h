/* Reads a file of any kind, told by its content: a stream or any compiler profile, from a file or
 * a pipe. NULL and "-" stand for standard input. Errors fail the program. */
#ifndef COMMON_FORMAT_LOAD_H
#define COMMON_FORMAT_LOAD_H

#include "common/base/input.h"
#include "common/profile/profile.h"
#include "common/stream/sink.h"

/* Delivers the files' content as stream records. With no paths it reads standard input. A stream
 * may use the context ids that another defines. `fragment` accepts a stream that was cut. */
void load_records(char *const *paths, size_t count, bool fragment, struct record_sink sink);

/* Lets an open reader take compilers' files too. Each passes through a temporary file. */
void reader_accept_compiler_profiles(struct reader *reader);

/* Peeks, and leaves the input unread. */
bool input_is_compiler_profile(struct input *input);

#endif
