#include "common/base/buffer.h"

#include <endian.h>
#include <stdio.h>

void buffer_add_decimal(struct buffer *buffer, uint64_t number)
{
    enum { MOST_DIGITS = 20 };
    /* Twice the room, since a copy of a fixed size is quicker than an exact one. */
    char digits[2 * MOST_DIGITS], *first = digits + MOST_DIGITS;

    if (number < 10) {
        buffer_add_char(buffer, (char)('0' + number));
        return;
    }
    for (; number; number /= 100) {
        unsigned pair = number % 100;

        *--first = (char)('0' + pair % 10);
        *--first = (char)('0' + pair / 10);
    }
    first += *first == '0';
    memcpy(buffer_room(buffer, MOST_DIGITS), first, MOST_DIGITS);
    buffer->size += (size_t)(digits + MOST_DIGITS - first);
}

/* The eight digits of a 32-bit number, the first of them in the lowest byte. */
static uint64_t hex_digits(uint64_t number)
{
    const uint64_t ones = 0x0101010101010101;

    number = (number | number << 16) & 0x0000ffff0000ffff;
    number = (number | number << 8) & 0x00ff00ff00ff00ff;
    number = __builtin_bswap64((number | number << 4) & 15 * ones);
    return number + '0' * ones + ((number + 6 * ones) >> 4 & ones) * ('a' - '0' - 10);
}

/* A sample has some seventy addresses, so this avoids a loop over their digits. */
void buffer_add_hex(struct buffer *buffer, uint64_t number, size_t digits)
{
    enum { AT_ONCE = 8 };

    digits = MAX(digits, (size_t)(67 - __builtin_clzll(number | 1)) / 4);
    if (digits > AT_ONCE) {
        buffer_add_hex(buffer, number >> 32, digits - AT_ONCE);
        digits = AT_ONCE;
    }

    uint64_t text = hex_digits((uint32_t)number) >> 8 * (AT_ONCE - digits);

    memcpy(buffer_room(buffer, sizeof text), &text, sizeof text);
    buffer->size += digits;
}

void buffer_add_hex_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_add_hex(buffer, ((const uint8_t *)bytes)[i], 2);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    char *printed;
    int size = vasprintf(&printed, format, arguments);

    if (size < 0)
        fail_out_of_memory();
    buffer_add(buffer, printed, (size_t)size);
    free(printed);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_add_uleb(struct buffer *buffer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_char(buffer, (char)(number | 0x80));
    buffer_add_char(buffer, (char)number);
}

void buffer_add_u32(struct buffer *buffer, uint32_t number)
{
    number = htole32(number);
    buffer_add(buffer, &number, sizeof number);
}

void buffer_add_u64(struct buffer *buffer, uint64_t number)
{
    number = htole64(number);
    buffer_add(buffer, &number, sizeof number);
}

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
