/* The vector registers in a paused machine, which XSAVE scatters over several components. */
#ifndef FILTERS_SOFTLBR_X86_64_VECTORS_H
#define FILTERS_SOFTLBR_X86_64_VECTORS_H

#include "filters/softlbr/arch.h"

union vector_register {
    uint8_t bytes[64];
    int32_t doublewords[16];
    int64_t quadwords[8];
};

/* Whether this processor has AVX2, or AVX-512. The rest of this file needs one of them. */
bool vectors_can_run(bool avx512);

void vectors_get(const struct machine *machine, int number, union vector_register *value);
void vectors_set(struct machine *machine, int number, const union vector_register *value);

/* Returns an AVX-512 mask register, and clears it. */
uint64_t vectors_take_mask(struct machine *machine, int number);

#endif
