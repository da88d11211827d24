#include "common/base/cursor.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

void cursor_fail(const struct cursor *cursor, const char *format, ...)
{
    char cause[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fail("%s: offset %" PRIu64 ": %s", cursor->name, cursor->origin + cursor->position, cause);
}

const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size, const char *field)
{
    if (size > cursor_left(cursor))
        cursor_fail(cursor,
                    "%s needs %" PRIu64 " bytes, found %zu; the file is cut short or damaged, "
                    "so copy or make it again",
                    field, size, cursor_left(cursor));
    cursor->position += size;
    return cursor->data + cursor->position - size;
}

static uint64_t read_fixed(struct cursor *cursor, size_t size, const char *field)
{
    uint64_t number = 0;

    memcpy(&number, cursor_bytes(cursor, size, field), size);
    return le64toh(number);
}

uint8_t cursor_u8(struct cursor *cursor, const char *field)
{
    return *cursor_bytes(cursor, 1, field);
}

uint16_t cursor_u16(struct cursor *cursor, const char *field)
{
    return (uint16_t)read_fixed(cursor, sizeof(uint16_t), field);
}

uint32_t cursor_u32(struct cursor *cursor, const char *field)
{
    return (uint32_t)read_fixed(cursor, sizeof(uint32_t), field);
}

uint64_t cursor_u64(struct cursor *cursor, const char *field)
{
    return read_fixed(cursor, sizeof(uint64_t), field);
}

uint64_t cursor_uleb(struct cursor *cursor, const char *field)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = cursor_u8(cursor, field);

        if (shift == 63 && byte > 1)
            cursor_fail(cursor, "%s does not fit in 64 bits", field);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

uint32_t cursor_uleb32(struct cursor *cursor, const char *field)
{
    uint64_t number = cursor_uleb(cursor, field);

    if (number > UINT32_MAX)
        cursor_fail(cursor, "%s does not fit in 32 bits", field);
    return (uint32_t)number;
}

int64_t cursor_sleb(struct cursor *cursor, const char *field)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_u8(cursor, field);

        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)(byte & 0x40 && shift < 57 ? number | ~0ULL << (shift + 7) : number);
    }
    cursor_fail(cursor, "%s does not fit in 64 bits", field);
}

struct text cursor_string(struct cursor *cursor, const char *field)
{
    size_t left = cursor_left(cursor);
    size_t size = left ? strnlen((const char *)cursor->data + cursor->position, left) : 0;

    return (struct text){(const char *)cursor_bytes(cursor, size + 1, field), size};
}

struct cursor cursor_take(struct cursor *cursor, uint64_t size, const char *field)
{
    struct cursor part = *cursor;

    cursor_bytes(cursor, size, field);
    part.end = cursor->position;
    return part;
}

void cursor_seek(struct cursor *cursor, uint64_t position, const char *field)
{
    if (position > cursor->end)
        cursor_fail(cursor,
                    "%s is at offset %" PRIu64 ", past the end; the file is cut short or damaged, "
                    "so copy or make it again",
                    field, position);
    cursor->position = position;
}

size_t cursor_check_count(const struct cursor *cursor, uint64_t count, size_t item_size,
                          const char *field)
{
    if (count > cursor_left(cursor) / item_size)
        cursor_fail(cursor,
                    "%s is %" PRIu64 ", too many for the %zu bytes left; the file is cut short or "
                    "damaged, so copy or make it again",
                    field, count, cursor_left(cursor));
    return count;
}
