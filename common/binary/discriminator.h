/* What compilers pack into a DWARF discriminator. Private to this folder. */
#ifndef COMMON_BINARY_DISCRIMINATOR_H
#define COMMON_BINARY_DISCRIMINATOR_H

#include <stdint.h>

enum discriminator_scheme {
    DISCRIMINATORS_LLVM,
    DISCRIMINATORS_FLOW_SENSITIVE,
    DISCRIMINATORS_GCC
};

struct discriminator {
    uint32_t base; /* What a profile carries. */
    uint32_t
        factor; /* How often the code was duplicated by unrolling or vectorizing; at least 1. */
};

struct discriminator discriminator_decode(uint32_t packed, enum discriminator_scheme scheme);

#endif
