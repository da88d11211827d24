#include "filters/perf2ranges/script_branches.h"

enum { MAX_DIGITS = 16 };

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* These return where they stopped, or NULL. */
static const char *parse_address(const char *at, const char *end, uint64_t *address)
{
    if (end - at < 3 || at[0] != '0' || (at[1] | 0x20) != 'x')
        return NULL;
    const char *digits = at += 2;
    uint64_t value = 0;
    for (int digit; at < end && (digit = hex_digit_value(*at)) >= 0; at++)
        value = value << 4 | (unsigned)digit;
    *address = value;
    return at > digits && at - digits <= MAX_DIGITS ? at : NULL;
}

static const char *skip_file(const char *at, const char *end)
{
    if (!at || at == end || *at != '(')
        return at;
    const char *close = memmem(at, (size_t)(end - at), ")/", 2);
    return close ? close + 1 : NULL;
}

static const char *parse_entry(const char *at, const char *end, uint64_t *from, uint64_t *to)
{
    at = skip_file(parse_address(at, end, from), end);
    if (!at || at == end || *at != '/')
        return NULL;
    at = skip_file(parse_address(at + 1, end, to), end);
    if (!at || (at < end && *at != '/' && !is_blank(*at)))
        return NULL;
    while (at < end && !is_blank(*at))
        at++;
    return at;
}

size_t script_find_branches(struct text line)
{
    const char *end = line.data + line.size;
    uint64_t address;

    for (size_t i = 0; i < line.size; i++) {
        if (line.data[i] != '0' || (i && !is_blank(line.data[i - 1])))
            continue;
        const char *after = parse_address(line.data + i, end, &address);
        if (after && after < end && (*after == '/' || *after == '('))
            return i;
    }
    return line.size;
}

struct text script_parse_branches(struct text text, struct locator *locator, struct sample *sample)
{
    const char *at = text.data, *end = at + text.size;

    while (at < end && sample->branch_count < SAMPLE_MAX_BRANCHES) {
        uint64_t from, to;
        const char *after = parse_entry(at, end, &from, &to);

        if (!after)
            break;
        sample_add_branch(sample, locator, from, to);
        for (at = after; at < end && is_blank(*at);)
            at++;
    }
    return (struct text){at, (size_t)(end - at)};
}
