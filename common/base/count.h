/* Arithmetic on counts, which saturate and never wrap. */
#ifndef COMMON_BASE_COUNT_H
#define COMMON_BASE_COUNT_H

#include <stdint.h>

static inline uint64_t count_add(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t count_subtract(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t count_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;

    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* count * numerator / denominator, rounded to the nearest. The denominator is not 0. */
static inline uint64_t count_scale(uint64_t count, uint64_t numerator, uint64_t denominator)
{
    unsigned __int128 scaled =
        ((unsigned __int128)count * numerator + denominator / 2) / denominator;

    return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

/* The nearest count. */
static inline uint64_t count_round(double value)
{
    if (value >= 0x1p64)
        return UINT64_MAX;
    return value > 0 ? (uint64_t)__builtin_round(value) : 0;
}

/* part / whole, or 0 of nothing. */
static inline double count_share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

#endif
