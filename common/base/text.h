/* Slices of someone else's bytes, and numbers read from them. */
#ifndef COMMON_BASE_TEXT_H
#define COMMON_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct text {
    const char *data; /* Borrowed; not always followed by a NUL. */
    size_t size;
};

/* The two arguments of "%.*s", cut short enough for a message. */
#define TEXT_SHOWN(text) (int)((text).size < 200 ? (text).size : 200), (text).data

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool text_equal(struct text a, struct text b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
    return text_equal(text, text_of(string));
}

static inline bool text_is_any_case(struct text text, const char *string)
{
    return text.size == strlen(string) && strncasecmp(text.data, string, text.size) == 0;
}

/* What follows the first `count` bytes, which must exist. */
static inline struct text text_after(struct text text, size_t count)
{
    return (struct text){text.data + count, text.size - count};
}

/* Without spaces and tabs at either end. */
static inline struct text text_trim(struct text text)
{
    while (text.size && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = text_after(text, 1);
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

/* Byte order, as in the C locale. */
int text_compare(struct text a, struct text b);

/* These remove the prefix or suffix, if it is there, and say whether it was. */
bool text_take_prefix(struct text *text, const char *prefix);
bool text_take_suffix(struct text *text, const char *suffix);

/* These split around the first or last separator. Without one they return false and change nothing.
 */
bool text_split(struct text text, char separator, struct text *before, struct text *after);
bool text_split_last(struct text text, char separator, struct text *before, struct text *after);

/* Takes the next run of characters other than spaces and tabs; false if none is left. */
bool text_take_word(struct text *text, struct text *word);

/* The whole text must be a number that fits. Hexadecimal may have either case and a leading 0x. */
bool text_to_decimal(struct text text, uint64_t *number);
bool text_to_hex(struct text text, uint64_t *number);

/* 0 to 15, or -1. */
static inline int hex_digit_value(char c)
{
    unsigned digit = (unsigned char)c - '0', letter = ((unsigned char)c | 0x20) - 'a';

    if (digit < 10)
        return (int)digit;
    return letter < 6 ? (int)letter + 10 : -1;
}

#endif
