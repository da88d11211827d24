/* A quick hash for tables in memory. Its values are never stored. */
#ifndef COMMON_BASE_HASH_H
#define COMMON_BASE_HASH_H

#include <stdint.h>
#include <string.h>

/* Mixes one more word into a hash, which may start as any number. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    uint64_t mixed = (hash << 29 | hash >> 35) ^ word ^ 0x243f6a8885a308d3;
    unsigned __int128 product = (unsigned __int128)mixed * 0x9e3779b97f4a7c15;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = size, word;

    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_word(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | bytes[size - 1];
    return hash_word(hash, word);
}

#endif
