#include "filters/perf2ranges/script_branches.h"

#include <endian.h>

_Static_assert(BYTE_ORDER == LITTLE_ENDIAN, "pairs of characters are taken as little-endian");

/* Nearly all of the text passes through here, so it is taken sixteen characters at a time. */
enum { WIDTH = 16 };
typedef uint8_t characters __attribute__((vector_size(WIDTH)));
typedef uint16_t pairs __attribute__((vector_size(WIDTH)));
typedef uint8_t packed_pairs __attribute__((vector_size(WIDTH / 2)));

static bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

/* With blanks past the end. */
static inline characters load_characters(const char *at, const char *end)
{
    characters loaded;

    if (__builtin_expect(end - at < WIDTH, false)) {
        char padded[WIDTH] = {0};

        memcpy(&loaded, memcpy(padded, at, (size_t)(end - at)), WIDTH);
    } else {
        memcpy(&loaded, at, WIDTH);
    }
    return loaded;
}

/* The low byte of each pair, the first in the lowest place. */
static inline uint64_t narrow(pairs wide)
{
    packed_pairs packed = __builtin_convertvector(wide, packed_pairs);
    uint64_t word;

    memcpy(&word, &packed, sizeof word);
    return word;
}

/* The low four bits of each character, as the digits of one number. */
static inline uint64_t pack_digits(characters digits)
{
    pairs both = (pairs)(digits & 0x0f);

    return __builtin_bswap64(narrow(both << 4 | both >> 8));
}

/* A mark has all of its bits set. */
static inline unsigned count_until(characters marks)
{
    uint64_t packed = narrow((pairs)marks >> 4);

    return packed ? (unsigned)__builtin_ctzll(packed) / 4 : WIDTH;
}

static inline const char *find_blank(const char *at, const char *end)
{
    unsigned count;

    while ((count = count_until((characters)(load_characters(at, end) <= ' '))) == WIDTH)
        at += WIDTH;
    return at + count;
}

/* These return where they stopped, or NULL. A seventeenth digit is left for the caller to refuse.
 */
static inline const char *parse_address(const char *at, const char *end, uint64_t *address)
{
    if (end - at < 3 || at[0] != '0' || (at[1] | 0x20) != 'x')
        return NULL;
    characters text = load_characters(at + 2, end);
    characters letters = (characters)((characters)((text | 0x20) - 'a') <= 5);
    unsigned count = count_until(~(letters | (characters)((characters)(text - '0') <= 9)));
    if (!count)
        return NULL;
    *address = pack_digits(text + (letters & 9)) >> 4 * (WIDTH - count);
    return at + 2 + count;
}

static inline const char *skip_file(const char *at, const char *end)
{
    if (!at || at == end || *at != '(')
        return at;
    const char *close = memmem(at, (size_t)(end - at), ")/", 2);
    return close ? close + 1 : NULL;
}

static const char *parse_entry(const char *at, const char *end, uint64_t *from, uint64_t *to)
{
    /* Found from the start, so that the processor can go on to the next entry meanwhile. */
    const char *blank = find_blank(at, end);

    at = skip_file(parse_address(at, end, from), end);
    if (!at || at == end || *at != '/')
        return NULL;
    at = skip_file(parse_address(at + 1, end, to), end);
    if (!at || (at < end && *at != '/' && !is_blank(*at)))
        return NULL;
    return at <= blank ? blank : find_blank(at, end);
}

size_t script_find_branches(struct text line)
{
    const char *end = line.data + line.size;
    uint64_t address;

    for (const char *at = line.data; (at = memchr(at, '0', (size_t)(end - at))); at++) {
        if (at > line.data && !is_blank(at[-1]))
            continue;
        const char *after = parse_address(at, end, &address);
        if (after && after < end && (*after == '/' || *after == '('))
            return (size_t)(at - line.data);
    }
    return line.size;
}

struct text script_parse_branches(struct text text, struct locator *locator, struct sample *sample)
{
    const char *at = text.data, *end = at + text.size;
    uint64_t entries[SAMPLE_MAX_BRANCHES][2];
    size_t count = 0;

    for (; at < end && count < SAMPLE_MAX_BRANCHES; count++) {
        const char *after = parse_entry(at, end, &entries[count][0], &entries[count][1]);

        if (!after)
            break;
        for (at = after; at < end && is_blank(*at);)
            at++;
    }
    locate_branches(locator, (const char *)entries, count, sizeof *entries, sample);
    return (struct text){at, (size_t)(end - at)};
}
