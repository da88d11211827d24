#include "filters/match/name_similarity.h"

#include "common/base/hash.h"
#include "common/intern/demangle.h"
#include "filters/match/weights.h"

#include <ctype.h>

static const char OPERATOR[] = "operator";

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '~' || c == '$';
}

/* The length of the identifier, or of the name such as operator<<, that the text starts with. */
static size_t identifier_length(const char *text)
{
    size_t length = 0;

    while (is_word_character(text[length]))
        length++;
    if (!text_is((struct text){text, length}, OPERATOR))
        return length;
    if (strncmp(text + length, "()", 2) == 0 || strncmp(text + length, "[]", 2) == 0)
        return length + 2;
    return length + strspn(text + length, "+-*/%^&|~!=<>,");
}

/* Returns what follows the next "::" outside brackets, or NULL. */
static const char *next_component(const char *text)
{
    size_t depth = 0;

    for (; *text; text++) {
        if (strchr("<([{", *text))
            depth++;
        else if (strchr(">)]}", *text) && depth)
            depth--;
        else if (!depth && text[0] == ':' && text[1] == ':')
            return text + 2;
    }
    return NULL;
}

static void hash_components(struct name_parts *parts, const char *readable)
{
    for (const char *component = readable; component;) {
        size_t length = identifier_length(component);
        uint64_t hash = hash_bytes(component, length ? length : strnlen(component, 1)) | 1;

        parts->member = hash_word(parts->base, hash);
        parts->base = hash;
        component = next_component(component + length);
    }
}

static int compare_phrases(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void hash_words(struct name_parts *parts, const char *readable)
{
    uint64_t word = 0, previous = 0;
    bool in_identifier = false;

    do {
        unsigned char c = (unsigned char)*readable;

        in_identifier = isalpha(c) || c == '_' || (in_identifier && isdigit(c));
        if (!isdigit(c) || !in_identifier)
            parts->skeleton = hash_word(parts->skeleton, c);
        if (isdigit(c) && !in_identifier)
            parts->numbers = hash_word(parts->numbers, c);
        if (isalnum(c)) {
            word = hash_word(word, (uint64_t)tolower(c));
        } else if (word) {
            array_push(&parts->phrases, (uint32_t)word);
            array_push(&parts->phrases, (uint32_t)hash_word(previous, word));
            previous = word;
            word = 0;
        }
    } while (*readable++);
    array_sort(&parts->phrases, compare_phrases);
}

void name_parts_init(struct name_parts *parts, const struct name *name)
{
    *parts = (struct name_parts){0};
    if (!name->text)
        return;

    const char *suffix = strstr(name->text, ".__uniq.");
    char *stem = xstrndup(name->text, suffix ? (size_t)(suffix - name->text) : name->size);
    char *readable = demangle(stem, true);
    struct text start = text_of(readable);

    parts->stem = hash_bytes(stem, strlen(stem));
    parts->standard = text_take_prefix(&start, "std::") || text_take_prefix(&start, "__gnu_");
    hash_components(parts, readable);
    hash_words(parts, readable);
    free(readable);
    free(stem);
}

void name_parts_deinit(struct name_parts *parts)
{
    array_deinit(&parts->phrases);
}

static double share_of_common_phrases(const struct name_parts *a, const struct name_parts *b)
{
    size_t i = 0, j = 0, common = 0;

    while (i < a->phrases.count && j < b->phrases.count) {
        int order = COMPARE(a->phrases.items[i], b->phrases.items[j]);

        common += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return common ? (double)common / (double)(a->phrases.count + b->phrases.count - common) : 0;
}

double name_similarity(const struct name_parts *a, const struct name_parts *b)
{
    if (!a->base || !b->base)
        return 0;
    if (a->stem == b->stem)
        return SAME_STEM;

    double common = share_of_common_phrases(a, b);

    if (a->base != b->base)
        return COMMON_WORDS_ALONE * common;
    return SAME_BASE_NAME + SAME_MEMBER * (a->member == b->member) +
           SAME_SKELETON * (a->skeleton == b->skeleton) +
           SAME_NUMBERS * (a->numbers == b->numbers) + COMMON_WORDS * common;
}
