/* What compilers pack into a DWARF discriminator. */
#ifndef COMMON_DWARF_DISCRIMINATOR_H
#define COMMON_DWARF_DISCRIMINATOR_H

#include <stdint.h>

enum discriminator_scheme {
    DISCRIMINATORS_LLVM,
    DISCRIMINATORS_FLOW_SENSITIVE,
    DISCRIMINATORS_GCC,       /* Up to GCC 12, which ignores them in a profile. */
    DISCRIMINATORS_GCC_PLAIN, /* GCC 13 to 15, which look counts up by the whole number. */
    DISCRIMINATORS_GCC_FIELDS /* From GCC 16: a base, a factor and the number of a copy. */
};

struct discriminator {
    uint32_t base;   /* What a profile carries. */
    uint32_t factor; /* How often unrolling or vectorizing duplicated the code; at least 1. */
};

struct discriminator discriminator_decode(uint32_t packed, enum discriminator_scheme scheme);

/* The index of the pseudo-probe that a call's discriminator holds, or 0. */
uint16_t discriminator_probe(uint32_t packed);

#endif
