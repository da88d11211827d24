/* LLVM's binary formats for sample profiles. Extbinary is read and written; the plain and compact
 * formats that came before it are read. Errors fail the program. */
#ifndef COMMON_FORMAT_LLVM_BINARY_H
#define COMMON_FORMAT_LLVM_BINARY_H

#include "common/base/output.h"
#include "common/profile/profile.h"
#include "common/stream/sink.h"

bool llvm_binary_recognizes(struct input *input);
void llvm_binary_read(struct input *input, const struct record_sink *sink);

struct extbinary_options {
    bool md5; /* Implied by any name that is known only by its hash. */
    bool compress;
};

/* The profile must be finalized, with one version of each function, and no inlinees if it has
 * contexts. Hashed names are left out of the symbol list. The output need not be seekable. */
void extbinary_write(const struct profile *profile, struct extbinary_options options,
                     struct output *output);

#endif
