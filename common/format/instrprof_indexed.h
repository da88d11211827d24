/* The layout of an indexed profile: a header, summaries, buckets of named items, the table of those
 * buckets, and further sections. Numbers are little-endian. */
#ifndef COMMON_FORMAT_INSTRPROF_INDEXED_H
#define COMMON_FORMAT_INSTRPROF_INDEXED_H

#include "common/format/instrprof_codec.h"

/* The version that brought each feature. */
enum {
    SINCE_MEMORY_PROFILE = 8,
    SINCE_BINARY_IDS = 9,
    SINCE_WARM_MARKS = 9,
    SINCE_TEMPORAL_TRACES = 10,
    SINCE_BITMAPS = 11,
    SINCE_VTABLES = 12,
    SINCE_SHORT_FRONT_END_HASHES = 13,
};

/* Bits of the version word that stand for no enum instrprof_flag. */
enum { BIT_CORRELATED = 59, BIT_MEMORY_PROFILE = 62, BIT_TEMPORAL_TRACES = 63 };

static const struct {
    unsigned flag, bit;
} version_bits[] = {
    {INSTRPROF_LOOP_ENTRIES, 55},      {INSTRPROF_IR, 56},
    {INSTRPROF_CONTEXT_SENSITIVE, 57}, {INSTRPROF_ENTRY_FIRST, 58},
    {INSTRPROF_BYTE_COVERAGE, 60},     {INSTRPROF_ENTRY_ONLY, 61},
};

enum { WORD = 8, SUMMARY_FIELDS = 6, ITEM_HEADER_SIZE = 3 * WORD, VTABLE_NAME_SEPARATOR = 1 };

static inline size_t padding_after(uint64_t size)
{
    return -size % WORD;
}

#endif
