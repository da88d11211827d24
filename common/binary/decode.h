/* One instruction from its bytes. Private to this folder; see binary_decode. */
#ifndef COMMON_BINARY_DECODE_H
#define COMMON_BINARY_DECODE_H

#include "common/binary/instructions.h"

/* The code must not be empty. The result is never longer than it. */
struct instruction decode_x86_64(struct text code, uint64_t address);
struct instruction decode_aarch64(struct text code, uint64_t address);

#endif
