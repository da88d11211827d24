/* The vector registers in a paused machine, which XSAVE scatters over several components. */
#ifndef FILTERS_SOFTLBR_VECTORS_H
#define FILTERS_SOFTLBR_VECTORS_H

#include "filters/softlbr/machine.h"

#include <stdbool.h>

union vector {
    uint8_t bytes[64];
    int32_t doublewords[16];
    int64_t quadwords[8];
};

/* Whether this processor saves its registers with XSAVE, as the machine needs. */
bool vectors_can_be_saved(void);

/* Whether it has AVX2, or AVX-512. The rest of this file needs one of them. */
bool vectors_can_run(bool avx512);

void vectors_get(const struct machine *machine, int number, union vector *value);
void vectors_set(struct machine *machine, int number, const union vector *value);

/* Returns an AVX-512 mask register, and clears it. */
uint64_t vectors_take_mask(struct machine *machine, int number);

#endif
