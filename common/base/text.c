#include "common/base/text.h"

#include "common/base/array.h"

int text_compare(struct text a, struct text b)
{
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;

    return order ? order : COMPARE(a.size, b.size);
}

bool text_take_prefix(struct text *text, const char *prefix)
{
    size_t size = strlen(prefix);

    if (text->size < size || memcmp(text->data, prefix, size) != 0)
        return false;
    *text = text_after(*text, size);
    return true;
}

bool text_take_suffix(struct text *text, const char *suffix)
{
    size_t size = strlen(suffix);

    if (text->size < size || memcmp(text->data + text->size - size, suffix, size) != 0)
        return false;
    text->size -= size;
    return true;
}

static bool split_at(struct text text, const char *at, struct text *before, struct text *after)
{
    if (!at)
        return false;
    *before = (struct text){text.data, (size_t)(at - text.data)};
    *after = text_after(text, before->size + 1);
    return true;
}

bool text_split(struct text text, char separator, struct text *before, struct text *after)
{
    return text.size && split_at(text, memchr(text.data, separator, text.size), before, after);
}

bool text_split_last(struct text text, char separator, struct text *before, struct text *after)
{
    return text.size && split_at(text, memrchr(text.data, separator, text.size), before, after);
}

bool text_take_word(struct text *text, struct text *word)
{
    struct text rest = text_trim(*text);
    size_t size = 0;

    while (size < rest.size && rest.data[size] != ' ' && rest.data[size] != '\t')
        size++;
    *word = (struct text){rest.data, size};
    *text = text_after(rest, size);
    return size > 0;
}

bool text_to_decimal(struct text text, uint64_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned char)text.data[i] - '0';

        if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return text.size > 0;
}

bool text_to_hex(struct text text, uint64_t *number)
{
    uint64_t value = 0;

    if (text.size > 2 && text.data[0] == '0' && (text.data[1] | 0x20) == 'x')
        text = text_after(text, 2);
    for (size_t i = 0; i < text.size; i++) {
        int digit = hex_digit_value(text.data[i]);

        if (digit < 0 || value >> 60)
            return false;
        value = value << 4 | (unsigned)digit;
    }
    *number = value;
    return text.size > 0;
}
