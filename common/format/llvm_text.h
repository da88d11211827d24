/* LLVM's text format for sample profiles. A hashed name is written md5:HEX, as in a stream, and is
 * also read in the decimal that llvm-profdata prints. Errors fail the program. */
#ifndef COMMON_FORMAT_LLVM_TEXT_H
#define COMMON_FORMAT_LLVM_TEXT_H

#include "common/base/output.h"
#include "common/profile/profile.h"
#include "common/stream/sink.h"

/* LLVM refuses a text file with a larger line offset, and silently stops reading a binary one. */
enum { LLVM_MAX_OFFSET = 65535 };

bool llvm_text_recognizes(struct input *input);
/* Holds one function at a time. */
void llvm_text_read(struct input *input, const struct record_sink *sink);

/* The profile must be finalized, with one version of each function. */
void llvm_text_write(const struct profile *profile, struct output *output);

/* Whether the format takes this spelling for a hash, and which. */
bool llvm_text_is_hash(struct text spelling, uint64_t *guid);

#endif
