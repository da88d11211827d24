/* Intel's APX, which Zydis 4.0 does not know. Only the length and kind of an instruction matter
 * here, and those follow from the older encodings. Private to this folder. */
#ifndef COMMON_PROCESSOR_X86_64_APX_H
#define COMMON_PROCESSOR_X86_64_APX_H

#include "common/base/text.h"

enum { X86_MAX_SIZE = 15 };

/* If the instruction has a REX2 prefix, writes the same one with plain REX to `older`, and returns
 * true. That names other registers, and is one byte shorter if *shorter is set. */
bool rex2_as_rex(struct text code, char older[X86_MAX_SIZE], size_t *size, bool *shorter);

/* The size of an instruction with an EVEX prefix, none of which branches; or 0. */
size_t evex_size(struct text code);

#endif
