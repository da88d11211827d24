/* LLVM's instrumentation profile files: the text form, and the indexed form that clang reads.
 * Errors fail the program, and whatever cannot be carried is named in a remark. */
#ifndef COMMON_FORMAT_INSTRPROF_FILE_H
#define COMMON_FORMAT_INSTRPROF_FILE_H

#include "common/base/input.h"
#include "common/base/output.h"
#include "common/instrprof/instrprof.h"
#include "common/stream/sink.h"

enum { INDEXED_OLDEST_VERSION = 7, INDEXED_NEWEST_VERSION = 13 };

/* Whether the unread input starts like either form, or like a raw profile. */
bool instrprof_file_recognizes(struct input *input);

/* Hands over the file's records as it reads, holding only the names. It refuses a raw profile. */
void instrprof_file_read(struct input *input, const struct record_sink *sink);

/* These take a finalized profile, and reorder its functions and values so that it is fit only for
 * instrprof_deinit. The version 0 stands for the newest one that suits the profile. */
void instrprof_write_text(struct instrprof *profile, struct output *output);
void instrprof_write_indexed(struct instrprof *profile, unsigned version, struct output *output);

#endif
