#include "common/instrprof/static_names.h"

#include "common/intern/demangle.h"

#include <ctype.h>
#include <md5.h>

#define UNIQUE_MARKER ".__uniq."

enum { MD5_DIGITS = 39 };

struct static_alias {
    uint64_t key;
    const struct name *instrumented;
    bool ambiguous;
};

struct unique_suffix {
    uint64_t key; /* The guid of its unique suffix. */
};

static struct text name_without_file(struct text name)
{
    struct text file, symbol;

    if (text_split_last(name, ';', &file, &symbol) && symbol.size)
        return symbol;
    /* Objective-C has colons of its own: -[Class method:]. */
    size_t end = name.size;
    if (end && name.data[end - 1] == ']' && text_split_last(name, '[', &file, &symbol))
        end = file.size;
    if (!text_split_last((struct text){name.data, end}, ':', &file, &symbol) || !symbol.size ||
        !file.size || file.data[file.size - 1] == ':')
        return name;
    return text_after(name, file.size + 1);
}

/* Removes .__uniq.N and returns it; it is empty if there is none. */
static struct text take_unique_suffix(struct text *symbol)
{
    const char *start = memmem(symbol->data, symbol->size, UNIQUE_MARKER, strlen(UNIQUE_MARKER));
    struct text suffix = text_after(*symbol, start ? (size_t)(start - symbol->data) : symbol->size);

    symbol->size -= suffix.size;
    return suffix;
}

/* The C name within _ZL3fooi; empty for any other kind of symbol. */
static struct text identifier_of(struct text symbol)
{
    size_t digits = 0;
    uint64_t size;

    if (!text_take_prefix(&symbol, "_ZL"))
        return text_of("");
    while (digits < symbol.size && isdigit((unsigned char)symbol.data[digits]))
        digits++;
    if (!text_to_decimal((struct text){symbol.data, digits}, &size) || size > symbol.size - digits)
        return text_of("");
    return (struct text){symbol.data + digits, size};
}

/* The result lies in `room`. */
static struct text unique_suffix_of(struct text file, char room[sizeof UNIQUE_MARKER + MD5_DIGITS])
{
    char *end = room + sizeof UNIQUE_MARKER + MD5_DIGITS, *start = end;
    uint8_t digest[MD5_DIGEST_LENGTH];
    unsigned __int128 number = 0;
    MD5_CTX md5;

    MD5Init(&md5);
    MD5Update(&md5, (const uint8_t *)file.data, file.size);
    MD5Final(digest, &md5);
    for (size_t i = 0; i < sizeof digest; i++)
        number = number << 8 | digest[i];
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    struct text marker = text_of(UNIQUE_MARKER);
    start = memcpy(start - marker.size, marker.data, marker.size);
    return (struct text){start, (size_t)(end - start)};
}

void name_matcher_init(struct name_matcher *matcher, const struct profile *samples)
{
    *matcher = (struct name_matcher){.aliases = TABLE_OF(struct static_alias),
                                     .sampled_files = TABLE_OF(struct unique_suffix),
                                     .instrumented_files = TABLE_OF(struct unique_suffix)};
    ARRAY_EACH(function_samples, &samples->all_samples) {
        struct text symbol = name_text((*function_samples)->name),
                    suffix = take_unique_suffix(&symbol);

        matcher->samples_are_hashed |= !(*function_samples)->name->text;
        if (suffix.size)
            table_insert(&matcher->sampled_files, &(struct unique_suffix){guid_of(suffix)});
    }
}

void name_matcher_deinit(struct name_matcher *matcher)
{
    table_deinit(&matcher->aliases);
    table_deinit(&matcher->sampled_files);
    table_deinit(&matcher->instrumented_files);
    buffer_deinit(&matcher->spelling);
}

static uint64_t guid_of_joined(struct name_matcher *matcher, struct text stem, struct text suffix)
{
    matcher->spelling.size = 0;
    buffer_add_text(&matcher->spelling, stem);
    buffer_add_text(&matcher->spelling, suffix);
    return guid_of(buffer_text(&matcher->spelling));
}

static void add_alias(struct name_matcher *matcher, uint64_t guid, const struct name *instrumented)
{
    struct static_alias *alias = table_insert(&matcher->aliases, &guid);

    alias->ambiguous |= alias->instrumented && alias->instrumented != instrumented;
    alias->instrumented = instrumented;
}

void name_matcher_add(struct name_matcher *matcher, const struct name *instrumented)
{
    struct text whole = name_text(instrumented), symbol = name_without_file(whole);
    struct text file = {whole.data, symbol.size < whole.size ? whole.size - symbol.size - 1 : 0};
    struct text suffix = take_unique_suffix(&symbol);
    char room[sizeof UNIQUE_MARKER + MD5_DIGITS];

    if (!file.size && !suffix.size)
        return;
    bool was_c = suffix.size && identifier_of(symbol).size && text_take_suffix(&file, ".c");
    if (!suffix.size)
        suffix = unique_suffix_of(file, room);
    struct unique_suffix key = {guid_of(suffix)};
    bool file_is_unique_in_samples = table_find(&matcher->sampled_files, &key);

    table_insert(&matcher->instrumented_files, &key);
    if (file_is_unique_in_samples || matcher->samples_are_hashed)
        add_alias(matcher, guid_of_joined(matcher, symbol, suffix), instrumented);
    /* Where the samples name this file's functions uniquely, a plain name is another function. */
    if (file_is_unique_in_samples)
        return;
    add_alias(matcher, guid_of(symbol), instrumented);
    if (was_c)
        add_alias(matcher, guid_of(identifier_of(symbol)), instrumented);
}

static const struct static_alias *find_alias(struct name_matcher *matcher, struct text stem,
                                             struct text suffix)
{
    return stem.size
               ? table_find(&matcher->aliases, &(uint64_t){guid_of_joined(matcher, stem, suffix)})
               : NULL;
}

static const struct static_alias *find_unique(struct name_matcher *matcher, struct text symbol)
{
    struct text suffix = take_unique_suffix(&symbol), none = text_of("");

    if (!suffix.size)
        return NULL;
    if (table_find(&matcher->instrumented_files, &(struct unique_suffix){guid_of(suffix)}))
        return find_alias(matcher, identifier_of(symbol), suffix);
    /* Neither side knows the other's file: the two builds spelled its path differently. */
    const struct static_alias *alias = find_alias(matcher, symbol, none);
    return alias ? alias : find_alias(matcher, identifier_of(symbol), none);
}

const struct name *name_matcher_find(struct name_matcher *matcher, const struct name *sampled,
                                     bool *ambiguous)
{
    const struct static_alias *alias = table_find(&matcher->aliases, &sampled->guid);

    if (!alias)
        alias = find_unique(matcher, name_text(sampled));
    *ambiguous = alias && alias->ambiguous;
    return alias && !alias->ambiguous ? alias->instrumented : NULL;
}

char *demangle_instrumented(struct keys *keys, const struct name *name)
{
    struct text whole = text_of(name_shown(keys, name));
    struct text symbol = name->text ? name_without_file(whole) : whole;
    char *demangled = demangle(symbol.data, true);
    char *joined = xasprintf("%.*s%s", (int)(whole.size - symbol.size), whole.data, demangled);

    free(demangled);
    return joined;
}
