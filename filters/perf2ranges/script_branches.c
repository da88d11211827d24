#include "filters/perf2ranges/script_branches.h"

#include "common/perf_data/events.h"
#include "filters/perf2ranges/script_scan.h"

#include <endian.h>

#define UNLIKELY(condition) __builtin_expect(condition, false)

/* The entries are parsed in a copy that ends with zeros, which spares all checks for its end. */
enum { PADDING = 2 * SCAN_WIDTH };

static inline bool starts_with_0x(const char *at)
{
    uint16_t pair;

    memcpy(&pair, at, sizeof pair);
    return (le16toh(pair) | 0x2000) == ('0' | 'x' << 8);
}

/* These return where they stopped, or NULL. A seventeenth digit is left for the caller to refuse.
 */
static inline const char *parse_address(const char *at, uint64_t *address)
{
    unsigned digits = scan_hex(at + 2, address);

    return UNLIKELY(!starts_with_0x(at) || !digits) ? NULL : at + 2 + digits;
}

static const char *skip_file(const char *at)
{
    const char *close = *at == '(' ? strstr(at, ")/") : NULL;

    return close ? close + 1 : NULL;
}

/* As in /PN/X/A/0/COND/SPEC_WRONG_PATH: the prediction with N for not taken, a transaction, its
 * abort, and last the speculation. */
__attribute__((noinline)) static uint64_t parse_flags(struct text text)
{
    static const struct {
        char letter;
        uint64_t flag;
    } letters[] = {{'n', BRANCH_NOT_TAKEN}, {'x', BRANCH_IN_TRANSACTION}, {'a', BRANCH_ABORT}};
    struct text field, rest;
    uint64_t flags = 0;

    if (text_split_last(text, '/', &rest, &field) && text_is_any_case(field, "SPEC_WRONG_PATH"))
        flags = BRANCH_WRONG_PATH;
    text_take_prefix(&text, "/");
    for (size_t i = 0; i < COUNT_OF(letters) && text.size; i++) {
        if (!text_split(text, '/', &field, &text)) {
            field = text;
            text.size = 0;
        }
        if (field.size && (field.data[field.size - 1] | 0x20) == letters[i].letter)
            flags |= letters[i].flag;
    }
    return flags;
}

/* Nearly all entries are like /P/-/-/0, with a short end that cannot be SPEC_WRONG_PATH. */
static inline uint64_t flags_between(const char *at, const char *end)
{
    if (UNLIKELY(memcmp(at + 2, "/-/-", 4) != 0 || (end[-6] | 0x20) == 'g'))
        return parse_flags((struct text){at, (size_t)(end - at)});
    return 0;
}

static inline const char *parse_entry(const char *entry, uint64_t ends[3])
{
    /* Sought before the addresses are read, so that the processor can go on to the next entry. */
    const char *blank = scan_to_blank(entry + SCAN_WIDTH);
    const char *at = parse_address(entry, &ends[0]);

    if (UNLIKELY(at && *at != '/'))
        at = skip_file(at);
    at = at ? parse_address(at + 1, &ends[1]) : NULL;
    if (UNLIKELY(at && *at != '/' && !is_blank(*at)))
        at = skip_file(at);
    if (UNLIKELY(!at))
        return NULL;
    if (UNLIKELY(at < entry + SCAN_WIDTH || at > blank))
        blank = scan_to_blank(at);
    ends[2] = flags_between(at, blank);
    return blank;
}

struct text script_parse_branches(const struct input *input, struct text text,
                                  struct buffer *scratch, struct locator *locator,
                                  struct sample *sample)
{
    uint64_t entries[SAMPLE_MAX_BRANCHES][BRANCH_ENTRY_SIZE / WORD];
    char *copy = buffer_room(scratch, text.size + PADDING);
    const char *at = copy;
    size_t count = 0;

    memset(mempcpy(copy, text.data, text.size), 0, PADDING);
    for (; *at && count < SAMPLE_MAX_BRANCHES; count++) {
        const char *after = parse_entry(at, entries[count]);

        if (!after)
            break;
        at = after;
        if (memcmp(at, "  ", 2) == 0) /* As perf has it. */
            at += 2;
        while (UNLIKELY(is_blank(*at)) && *at)
            at++;
    }
    if (count == SAMPLE_MAX_BRANCHES && starts_with_0x(at))
        input_fail(input, "more than the limit of %d branch entries", SAMPLE_MAX_BRANCHES);
    locate_branches(locator, (const char *)entries, count, sample);
    return text_after(text, (size_t)(at - copy));
}

size_t script_find_branches(struct text line)
{
    const char *end = line.data + line.size;

    for (const char *at = line.data; (at = memchr(at, '0', (size_t)(end - at))); at++) {
        if ((at > line.data && !is_blank(at[-1])) || end - at < 4 || !starts_with_0x(at))
            continue;
        for (const char *c = at + 2; c < end && !is_blank(*c); c++)
            if (*c == '/')
                return (size_t)(at - line.data);
    }
    return line.size;
}
