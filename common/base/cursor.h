/* Reads little-endian binary data. A read past the end fails the program with
 * "name: offset N: FIELD needs ...", so `field` says what was being read. */
#ifndef COMMON_BASE_CURSOR_H
#define COMMON_BASE_CURSOR_H

#include "common/base/diag.h"
#include "common/base/text.h"

struct cursor {
    const char *name;    /* Borrowed. */
    const uint8_t *data; /* Borrowed; the whole file or section. */
    size_t position, end;
    uint64_t origin; /* For messages: the offset of `data` in a file that is read in pieces. */
};

static inline struct cursor cursor_over(const char *name, const void *data, size_t size)
{
    return (struct cursor){.name = name, .data = data, .end = size};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->end - cursor->position;
}

_Noreturn void cursor_fail(const struct cursor *cursor, const char *format, ...) PRINTF_LIKE(2);

const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size, const char *field);
uint8_t cursor_u8(struct cursor *cursor, const char *field);
uint16_t cursor_u16(struct cursor *cursor, const char *field);
uint32_t cursor_u32(struct cursor *cursor, const char *field);
uint64_t cursor_u64(struct cursor *cursor, const char *field);
uint64_t cursor_uleb(struct cursor *cursor, const char *field);
uint32_t cursor_uleb32(struct cursor *cursor, const char *field);
int64_t cursor_sleb(struct cursor *cursor, const char *field);
/* Up to a NUL, which is passed and left out. */
struct text cursor_string(struct cursor *cursor, const char *field);

/* Passes `size` bytes and returns a cursor over them that reports the same offsets. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size, const char *field);
void cursor_seek(struct cursor *cursor, uint64_t position, const char *field);

/* Returns `count` if that many items of at least `item_size` bytes can follow, so that a damaged
 * count never sizes an allocation. */
size_t cursor_check_count(const struct cursor *cursor, uint64_t count, size_t item_size,
                          const char *field);

#endif
