/* The two scans that nearly all of perf script's text passes through. They may read SCAN_WIDTH
 * bytes at a time, so the text must end with that many zeros. */
#ifndef FILTERS_PERF2RANGES_SCRIPT_SCAN_H
#define FILTERS_PERF2RANGES_SCRIPT_SCAN_H

#include "common/base/text.h"

enum { SCAN_WIDTH = 16 };

static inline bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

static inline const char *scan_to_blank(const char *at);

/* Reads at most 16 digits, and returns how many. The value means nothing if there are none. */
static inline unsigned scan_hex(const char *at, uint64_t *value);

#ifdef __SSE2__

#include <emmintrin.h>

static inline const char *scan_to_blank(const char *at)
{
    for (;; at += SCAN_WIDTH) {
        __m128i text = _mm_loadu_si128((const __m128i *)at);
        int blanks =
            _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(text, _mm_set1_epi8(' ')), text));

        if (blanks)
            return at + (unsigned)__builtin_ctz((unsigned)blanks);
    }
}

/* Moves `first` to the lowest signed value, since only signed bytes can be compared. */
static inline __m128i mark_outside(__m128i text, char first, char last)
{
    return _mm_cmpgt_epi8(_mm_add_epi8(text, _mm_set1_epi8((char)(0x80 - first))),
                          _mm_set1_epi8((char)(INT8_MIN + last - first)));
}

static inline unsigned scan_hex(const char *at, uint64_t *value)
{
    __m128i text = _mm_loadu_si128((const __m128i *)at);
    __m128i not_decimal = mark_outside(text, '0', '9');
    __m128i not_letter = mark_outside(_mm_or_si128(text, _mm_set1_epi8(0x20)), 'a', 'f');
    unsigned others = (unsigned)_mm_movemask_epi8(_mm_and_si128(not_decimal, not_letter));
    unsigned count = (unsigned)__builtin_ctz(others | 1U << SCAN_WIDTH);
    uint64_t number;

    __m128i digits = _mm_add_epi8(text, _mm_and_si128(not_decimal, _mm_set1_epi8(9)));
    digits = _mm_and_si128(digits, _mm_set1_epi8(0x0f));
    __m128i pairs = _mm_srli_epi16(_mm_or_si128(digits, _mm_slli_epi16(digits, 12)), 8);
    _mm_storel_epi64((__m128i *)&number, _mm_packus_epi16(pairs, pairs));
    *value = __builtin_bswap64(number) >> (-4 * count & 63);
    return count;
}

#else

static inline const char *scan_to_blank(const char *at)
{
    while (!is_blank(*at))
        at++;
    return at;
}

static inline unsigned scan_hex(const char *at, uint64_t *value)
{
    unsigned count = 0;

    for (*value = 0; count < SCAN_WIDTH && hex_digit_value(at[count]) >= 0; count++)
        *value = *value << 4 | (unsigned)hex_digit_value(at[count]);
    return count;
}

#endif
#endif
