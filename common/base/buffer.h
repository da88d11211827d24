/* Growing bytes. A zeroed buffer is empty. Fixed-width integers are written little-endian. */
#ifndef COMMON_BASE_BUFFER_H
#define COMMON_BASE_BUFFER_H

#include "common/base/array.h"
#include "common/base/text.h"

struct buffer {
    char *data; /* Owned; moves as it grows; not followed by a NUL. */
    size_t size, capacity;
};

/* Room for `more` bytes at the end. The caller fills some and adds that many to size. */
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
    buffer->data = array_room(buffer->data, &buffer->capacity, buffer->size + more, 1);
    return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_room(buffer, size), data, size);
    buffer->size += size;
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    *buffer_room(buffer, 1) = c;
    buffer->size++;
}

static inline void buffer_add_text(struct buffer *buffer, struct text text)
{
    buffer_add(buffer, text.data, text.size);
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, string, strlen(string));
}

/* Valid until the buffer changes. */
static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->data ? buffer->data : "", buffer->size};
}

void buffer_add_decimal(struct buffer *buffer, uint64_t number);
/* Lower case, without 0x, and padded with zeros to at least `digits`. */
void buffer_add_hex(struct buffer *buffer, uint64_t number, size_t digits);
/* Two lower-case digits for each byte. */
void buffer_add_hex_bytes(struct buffer *buffer, const void *bytes, size_t size);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);

void buffer_add_uleb(struct buffer *buffer, uint64_t number);
void buffer_add_u32(struct buffer *buffer, uint32_t number);
void buffer_add_u64(struct buffer *buffer, uint64_t number);

void buffer_deinit(struct buffer *buffer);

#endif
