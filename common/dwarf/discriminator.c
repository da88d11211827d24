#include "common/dwarf/discriminator.h"

#include <stdbool.h>

/* Takes the lowest field: one set bit for 0, else 7 bits or, if the seventh is set, 14. */
static uint32_t take_field(uint32_t *packed)
{
    uint32_t field = *packed;

    if (field & 1) {
        *packed >>= 1;
        return 0;
    }

    bool wide = field & 0x40;

    *packed >>= wide ? 14 : 7;
    return (field >> 1 & 0x1f) | (wide ? field >> 2 & 0xfe0 : 0);
}

/* With pseudo-probes, the discriminator of a call holds its probe. */
static bool holds_probe(uint32_t packed)
{
    return (packed & 7) == 7 && packed > 7;
}

static uint32_t base_beside_probe(uint32_t packed)
{
    return packed & 1U << 28 ? packed >> 16 & 7 : packed >> 3 & 0xffff;
}

uint16_t discriminator_probe(uint32_t packed)
{
    return holds_probe(packed) ? packed >> 3 & (packed & 1U << 28 ? 0x1fff : 0xffff) : 0;
}

/* The copy's number stays in the key, so that copies are counted apart and emit can sum them. */
static struct discriminator take_gcc_factor(uint32_t packed)
{
    enum { FACTOR_SHIFT = 8, FACTOR_BITS = 0x7f << FACTOR_SHIFT };
    uint32_t factor = (packed & FACTOR_BITS) >> FACTOR_SHIFT;

    return (struct discriminator){packed & ~(uint32_t)FACTOR_BITS, factor ? factor : 1};
}

struct discriminator discriminator_decode(uint32_t packed, enum discriminator_scheme scheme)
{
    if (scheme == DISCRIMINATORS_FLOW_SENSITIVE || scheme == DISCRIMINATORS_GCC_PLAIN)
        return (struct discriminator){packed, 1};
    if (scheme == DISCRIMINATORS_GCC_FIELDS)
        return take_gcc_factor(packed);
    if (holds_probe(packed))
        return (struct discriminator){base_beside_probe(packed), 1};

    uint32_t base = take_field(&packed), factor = take_field(&packed);

    /* GCC just numbers the blocks of a line. Its numbers take the same keys as in llvm-profgen, so
     * that the two tools' profiles compare, but hold no factor. */
    return (struct discriminator){base, factor && scheme != DISCRIMINATORS_GCC ? factor : 1};
}
